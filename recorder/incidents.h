/* Finds a capture's latest faults and rule violations, for the list of a whole fleet's.
 * Threads: one at a time for each Store; the sender's. */
#pragma once

#include "analysis/image_cache.h"
#include "storage/archive/sender.h"

enum {
    UNINDEXED_LIMIT = 8 << 20, /* of trace with no summaries, only the newest bytes are searched */
};

typedef struct IncidentSearch {
    ImageCache *images;
    const atomic_bool *stop; /* may be NULL */
} IncidentSearch;

/* Sets the entry's "events", and "events_partial" if some trace was not searched. */
void incidents_find(const IncidentSearch *search, Store *store, const CaptureInfo *capture,
                    json_t *entry, json_t *progress);
