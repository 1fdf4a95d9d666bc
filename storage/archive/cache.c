#include "storage/archive/cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TRIMS_PER_LIMIT = 8,
    LEAST_FILE_COST = 4096,
};

typedef struct CachedFile {
    DiskFile file;
    Cache *cache;
    char *key;
    Digest name;
    uint64_t size;
    uint32_t block_size;
    uint64_t first_read; /* block */
    uint64_t end_read;
} CachedFile;

typedef struct Kept {
    const char *name;
    uint64_t size;
    int64_t used_ns;
} Kept;

static int compare_uses(const void *left, const void *right)
{
    const Kept *a = left;
    const Kept *b = right;
    return (a->used_ns < b->used_ns) - (a->used_ns > b->used_ns);
}

/* Keeps the blocks that were used last. */
static void trim(const Cache *cache, uint64_t size)
{
    g_auto(GStrv) names = disk_list(cache->directory, NULL);
    g_autoptr(DiskFile) directory = disk_open(cache->directory, DISK_READ, NULL);
    if (!names || !directory)
        return;

    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Kept));
    struct stat status;
    for (char **name = names; *name; name++)
        if (fstatat(directory->descriptor, *name, &status, 0) == 0)
            g_array_append_val(all, ((Kept){*name, MAX(status.st_size, LEAST_FILE_COST),
                                            disk_modified_ns(&status)}));
    g_array_sort(all, compare_uses);
    uint64_t total = 0;
    for (unsigned i = 0; i < all->len; i++)
        if ((total += g_array_index(all, Kept, i).size) > size)
            unlinkat(directory->descriptor, g_array_index(all, Kept, i).name, 0);
}

/* Looking at every file is slow, so each look frees room for many more. */
static void make_room(const Cache *cache, uint64_t size)
{
    static GMutex lock;
    static uint64_t room;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    size = MAX(size, LEAST_FILE_COST);
    if (size > room) {
        room = MAX(cache->size_limit / TRIMS_PER_LIMIT, size);
        disk_make_directory(cache->directory, NULL);
        trim(cache, cache->size_limit - room);
    }
    room -= size;
}

static char *block_path(const CachedFile *file, uint64_t block)
{
    return g_strdup_printf("%s/%.40s-%" PRIu64, file->cache->directory, file->name.text, block);
}

static uint64_t block_end(const CachedFile *file, uint64_t block)
{
    return MIN((block + 1) * file->block_size, file->size);
}

/* Appends those of the block's bytes that lie between the offsets. */
static bool append_kept(const CachedFile *file, uint64_t block, uint64_t from, uint64_t to,
                        GByteArray *bytes)
{
    g_autofree char *path = block_path(file, block);
    g_autoptr(DiskFile) kept = disk_open(path, DISK_READ, NULL);
    size_t size = MIN(to, block_end(file, block)) - from;
    g_autoptr(GBytes) part = kept ? disk_read(kept, from % file->block_size, size, NULL) : NULL;
    if (part) {
        futimens(kept->descriptor, NULL);
        g_byte_array_append(bytes, g_bytes_get_data(part, NULL), size);
    }
    return part != NULL;
}

/* Reading goes on without a block that cannot be written. */
static void keep(const CachedFile *file, uint64_t first, GBytes *fetched)
{
    for (uint64_t block = first; block * file->block_size < file->size; block++) {
        size_t size = block_end(file, block) - block * file->block_size;
        const char *bytes =
            g_bytes_get_region(fetched, 1, (block - first) * file->block_size, size);
        g_autofree char *path = block_path(file, block);
        if (!bytes || size > file->cache->size_limit)
            return;
        make_room(file->cache, size);
        g_file_set_contents_full(path, bytes, (gssize)size,
                                 G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0600, NULL);
    }
}

/* From the first block that is not kept, the rest comes in one request. */
static bool append_fetched(CachedFile *file, uint64_t from, uint64_t to, GByteArray *bytes,
                           GError **error)
{
    uint64_t start = from - from % file->block_size;
    uint64_t end = block_end(file, (to - 1) / file->block_size);
    Cache *cache = file->cache;
    GError *failure = cache->outage ? g_error_copy(cache->outage) : NULL;
    g_autoptr(GBytes) fetched =
        failure ? NULL : s3_get_range(cache->bucket, file->key, start, end - start, &failure);
    if (!cache->outage && error_is(failure, ERROR_UNREACHABLE))
        cache->outage = g_error_copy(failure);
    if (!fetched) {
        g_propagate_error(error, failure);
        return false;
    }
    keep(file, start / file->block_size, fetched);
    const uint8_t *wanted = g_bytes_get_region(fetched, 1, from - start, to - from);
    if (wanted)
        g_byte_array_append(bytes, wanted, to - from);
    return wanted || error_fail(error, "%s: the object is too short; restore it from a copy",
                                file->file.path);
}

static GBytes *read_cached(DiskFile *self, uint64_t position, size_t size, GError **error)
{
    CachedFile *file = (CachedFile *)self;
    if (position > file->size || size > file->size - position) {
        error_fail(error, "%s: the catalogue points past its end; run tracekeep verify",
                   self->path);
        return NULL;
    }
    g_autoptr(GByteArray) bytes = g_byte_array_sized_new(size);
    while (!self->failure && bytes->len < size) {
        uint64_t from = position + bytes->len;
        file->first_read = MIN(file->first_read, from / file->block_size);
        file->end_read = MAX(file->end_read, (position + size - 1) / file->block_size + 1);
        if (!append_kept(file, from / file->block_size, from, position + size, bytes))
            append_fetched(file, from, position + size, bytes, &self->failure);
    }
    if (!self->failure)
        return g_byte_array_free_to_bytes(g_steal_pointer(&bytes));
    g_propagate_error(error, g_error_copy(self->failure));
    return NULL;
}

static void clear_cached(DiskFile *self)
{
    g_free(((CachedFile *)self)->key);
}

DiskFile *cache_open(Cache *cache, const char *key, uint64_t size, uint32_t block_size)
{
    static const DiskOps ops = {read_cached, clear_cached};
    g_autoptr(GBytes) name = g_bytes_new_static(key, strlen(key));
    CachedFile file = {{-1, g_strconcat(cache->bucket->url, "/", key, NULL), &ops, NULL},
                       cache,
                       g_strdup(key),
                       digest_of(name),
                       size,
                       block_size,
                       UINT64_MAX,
                       0};
    return g_memdup2(&file, sizeof file);
}

void cache_distrust(DiskFile *self)
{
    const CachedFile *file = (CachedFile *)self;
    for (uint64_t block = file->first_read; block < file->end_read; block++) {
        g_autofree char *path = block_path(file, block);
        unlink(path);
    }
}
