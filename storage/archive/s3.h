/* The requests that an archive needs. Keys are below the bucket's prefix. An object that is missing
 * is ERROR_NOT_FOUND, and one of the wrong size ERROR_FAILED. Whatever is wrong with the link, the
 * server or the credentials is ERROR_UNREACHABLE.
 * Threads: any. */
#pragma once

#include "storage/archive/bucket.h"

typedef struct Digest {
    char text[65];
} Digest;

/* SHA-256, in hex. */
Digest digest_of(GBytes *content);
bool digest_is_valid(const char *text);

/* Not every server checks the first against what it received, and all check the second. */
typedef struct Checksums {
    Digest sha256;
    char md5[25]; /* in base64 */
} Checksums;

Checksums checksums_of(GBytes *content);

/* Which version of an object was seen. */
typedef struct ObjectVersion {
    char tag[128]; /* empty for none */
    int64_t modified_us;
} ObjectVersion;

/* False, with a copy of the failure, if that is ERROR_UNREACHABLE. It may be NULL. */
bool s3_was_reached(const GError *failure, GError **error);

/* With a version, which it updates, it gives no bytes for an object that is still that. */
GBytes *s3_get(const Bucket *bucket, const char *key, uint64_t size_limit, ObjectVersion *version,
               GError **error);

/* Gives fewer bytes where the object ends. */
GBytes *s3_get_range(const Bucket *bucket, const char *key, uint64_t from, uint64_t size,
                     GError **error);

/* The version may be NULL. */
bool s3_put(const Bucket *bucket, const char *key, GBytes *content, const Checksums *sums,
            ObjectVersion *version, GError **error);

/* Of text: the names of the folders right below the prefix. */
GPtrArray *s3_list_folders(const Bucket *bucket, unsigned count_limit, GError **error);
