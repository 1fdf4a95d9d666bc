/* Objects of an archive as files to read. They are fetched a few blocks at a time, and kept in a
 * directory of bounded size, which any number of Caches may share.
 * Threads: one at a time for each Cache and its files. */
#pragma once

#include "storage/archive/s3.h"
#include "storage/disk.h"

typedef struct Cache {
    const Bucket *bucket;
    char *directory;
    uint64_t size_limit;
    GError *outage; /* the first, after which nothing more is fetched, or waited for */
} Cache;

/* The cache must outlive the file. A key is never a part of a path. */
DiskFile *cache_open(Cache *cache, const char *key, uint64_t size, uint32_t block_size);

/* Drops what was read through the file, so that an object which is mended is fetched again. */
void cache_distrust(DiskFile *self);
