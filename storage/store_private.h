/* What the parts of storage/ share.
 * Threads: one at a time for each Store, but its paths from any. */
#pragma once

#include "base/json.h"
#include "storage/disk.h"
#include "storage/record.h"
#include "storage/sql.h"
#include "storage/store.h"

#define INDEX_NAME "index.sqlite"
#define NOTES_NAME "notes"
#define PACK_SUFFIX ".pack"

/* A pack's name from when its deletion begins, so that a crash then is not taken for damage. */
#define DELETED_SUFFIX ".deleted"

struct Store {
    char *directory;
    DiskFile *hold; /* the directory, locked against a rebuild of the index */
    Sql *sql;
    char *notes_version; /* which file the notes last read came from, and in which state */
    struct Journal *notes;
    struct Far *far; /* if set, the index above is a ledger's */
    bool is_mirror;
};

/* A store with its directory locked by flock() of that kind, and no index yet. */
Store *store_hold(const char *directory, int lock_kind, GError **error);

char *store_path(const Store *store, const char *name);
char *store_capture_directory(const Store *store, const char *uuid);
char *store_capture_path(const Store *store, const char *uuid, const char *name);
char *store_pack_path(const Store *store, const char *uuid, int64_t pack);
char *store_deleted_pack_path(const Store *store, const char *uuid, int64_t pack);

/* Of int64_t, in order: the numbers of a capture's files with that suffix. */
GArray *store_list_packs(const Store *store, const char *uuid, const char *suffix, GError **error);

CaptureInfo *store_find_indexed(Store *store, const char *name, GError **error);

/* From the disk, or else from the archive. */
DiskFile *store_open_pack(Store *store, const CaptureInfo *capture, int64_t pack, GError **error);
bool store_refuse_deleted(const CaptureInfo *capture, GError **error);

/* As store_read_chunk(), and it also gives the record, which has the arrivals. */
GBytes *store_read_dated_chunk(Store *store, const CaptureInfo *capture, const ChunkInfo *chunk,
                               Record *record, GError **error);

bool store_pack_is_deleted(Store *store, const CaptureInfo *capture, int64_t pack);

/* The lock of a capture's one writer. It lasts until the file is closed. */
DiskFile *store_lock_capture(const Store *store, const CaptureInfo *capture, GError **error);
bool store_has_writer(const Store *store, const char *uuid);
bool capture_check_idle(const CaptureInfo *capture, GError **error);

/* What the capture was last renamed to, or NULL. */
char *store_later_name(Store *store, const char *uuid);

/* The hashes of those on the disk or in the archive, each once. */
char **store_list_images(Store *store, GError **error);

/* Removes the code images that no description has named for a while. */
bool store_collect_images(Store *store, GError **error);

/* Of text: every description, recorded or attached. */
GPtrArray *store_all_targets(Store *store, GError **error);

/* As TargetSpan's texts, for what is recorded from now on under a description of that time. */
char **store_target_ahead(Store *store, const CaptureInfo *capture, const char *text,
                          int64_t described_us, GError **error);
