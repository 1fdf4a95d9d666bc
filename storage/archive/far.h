/* What a store that reads through a ledger fetches from the archive.
 * Threads: one at a time for each Store; a lock guards what is known of the link. */
#pragma once

#include "storage/archive/cache.h"
#include "storage/archive/ledger.h"

typedef struct Far {
    Bucket *bucket;
    Cache cache;

    /* The manifest's "streams" of the capture, if a catalogue of it is lost. */
    json_t *uncatalogued;
} Far;

/* From the settings of ARCHIVE_FILE or MIRROR_FILE. Nothing is contacted yet. */
Far *far_new(const Store *store, const json_t *settings, GError **error);
void far_free(Far *far);

/* Whether the server answers. The verdict holds for a while, for the whole process. */
bool far_is_reachable(const Far *far, const char *folder, GError **error);

/* These fail with ERROR_NOT_FOUND if the ledger has no such thing. */
DiskFile *far_open_pack(Store *store, const CaptureInfo *capture, int64_t number, GError **error);
GBytes *far_get_image(Store *store, const char *digest, GError **error);

/* Makes the StreamInfos as long as the manifest says, so that what is lost at an end is a gap too.
 */
void far_widen_streams(const Far *far, GPtrArray *streams);

/* A whole object, which must have that digest. */
GBytes *far_get_checked(const Bucket *bucket, const char *key, uint64_t size, const char *digest,
                        GError **error);
