/* The names and encodings of an archive's objects, which docs/formats.md describes.
 * Threads: any. */
#pragma once

#include "storage/archive/s3.h"
#include "storage/record.h"

#define MANIFEST_NAME "manifest.json"

enum {
    ARCHIVE_FORMAT = 1,
    MANIFEST_SIZE_LIMIT = 32 << 20,
    CATALOGUE_SIZE_LIMIT = 64 << 20, /* as it is stored; also of each entry's text */
    CATALOGUE_TEXT_LIMIT = 256 << 20,
};

/* Whether its numbers and digests are such that a reader can use them. */
bool entry_is_sound(const json_t *entry);

/* A catalogue is a series of these, each of which is one entry. */
GBytes *catalogue_encode(const json_t *entry);

/* Whether the text of all its entries is, which it tells without unpacking them. */
bool catalogue_is_within_limit(GBytes *catalogue);

/* Takes the first entry off the catalogue. NULL if it is not sound. */
json_t *catalogue_next(GBytes **rest, GBytes **frame);

/* One of a pack's "records". It borrows the JSON. */
Record listed_record(const json_t *listed, int64_t pack);

/* One of a manifest's "streams", if it is sound. It borrows the buffer's name. */
bool listed_stream(const json_t *listed, StreamInfo *stream);

/* The capture's folder in the bucket ends in a slash. */
char *key_of_capture(const char *folder, const char *uuid);
char *key_of_pack(const char *capture_key, int64_t number, const char *digest);
char *key_of_part(const char *capture_key, const char *digest, const char *kind);
char *key_of_image(const char *folder, const char *digest);
char *key_of_manifest(const char *folder);

/* The text that is stored, with its checksum. */
GBytes *manifest_encode(const json_t *manifest);
json_t *manifest_decode(const Bucket *bucket, const char *folder, GBytes *content, GError **error);
