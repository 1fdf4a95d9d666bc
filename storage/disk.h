/* Every operation that the store makes on its files. The path is for messages.
 * Threads: any, but one at a time for a DiskFile that has ops. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"

typedef struct DiskFile DiskFile;

/* For a file that is an archive's object. It can only be read. */
typedef struct DiskOps {
    GBytes *(*read)(DiskFile *file, uint64_t position, size_t size, GError **error);
    void (*clear)(DiskFile *file);
} DiskOps;

struct DiskFile {
    int descriptor;
    char *path;
    const DiskOps *ops; /* NULL for a real file */
    GError *failure;    /* of an object's first read that failed, as do all after it */
};

typedef enum DiskMode {
    DISK_READ,
    DISK_UPDATE,
    DISK_CREATE, /* empties a file that exists, and makes the name durable */
} DiskMode;

DiskFile *disk_open(const char *path, DiskMode mode, GError **error);
DiskFile *disk_of_bytes(const char *path, GBytes *content); /* it can only be read */
void disk_close(DiskFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DiskFile, disk_close)

bool disk_size(DiskFile *file, uint64_t *size, GError **error);

/* A file that ends too soon is an error. */
GBytes *disk_read(DiskFile *file, uint64_t position, size_t size, GError **error);

bool disk_write(DiskFile *file, uint64_t position, GBytes *content, GError **error);
bool disk_truncate(DiskFile *file, uint64_t size, GError **error);
bool disk_sync(DiskFile *file, GError **error);

/* With its parents, private to the user, and durably. It may exist. */
bool disk_make_directory(const char *path, GError **error);

/* The file appears whole or not at all. */
bool disk_put(const char *path, GBytes *content, GError **error);

/* Within one directory, and durably. */
bool disk_rename(const char *from, const char *to, GError **error);

/* A file or an empty directory. It need not exist. */
bool disk_remove(const char *path, GError **error);

/* Of the file system that holds the path, for this user. */
bool disk_free_space(const char *path, uint64_t *size, GError **error);

/* flock(), tried for that long. The lock lasts until the file is closed. */
bool disk_lock(DiskFile *file, int kind, int64_t patience_us);

/* The names in a directory, sorted. It need not exist. */
char **disk_list(const char *path, GError **error);

static inline int64_t disk_modified_ns(const struct stat *status)
{
    return status->st_mtim.tv_sec * INT64_C(1000000000) + status->st_mtim.tv_nsec;
}
