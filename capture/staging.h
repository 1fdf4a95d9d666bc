/* Gathers each ID's bytes, so that the sink gets them in large pieces.
 * Threads: one at a time for each Staging. */
#pragma once

#include "capture/deframer.h"
#include "capture/tpiu/kernel.h"

enum {
    STAGING_BATCH = 40 * 1024, /* the most that may be written between calls of staging_trim */
};

typedef struct Staging {
    Router router; /* whose cursors point into the buffers */
    DeframerSink sink;
    uint8_t *buffers[ID_LIMIT];
    uint8_t open_ids[ID_LIMIT];
    unsigned open_count;
    bool after_gap; /* the last thing that the sink got was a gap */
} Staging;

/* Padding and ID_NOBODY are open from the start. Their bytes never reach the sink. */
void staging_init(Staging *staging, const DeframerSink *sink);
void staging_clear(Staging *staging);

/* Returns the ID's cursor. */
uint8_t **staging_open(Staging *staging, unsigned id);

/* Hands over the buffers that are well filled. */
void staging_trim(Staging *staging);
void staging_flush(Staging *staging);

/* Each flushes first. A GAP_SYNC_LOST straight after a gap is part of that gap. */
void staging_gap(Staging *staging, GapReason reason, uint64_t lost_bytes);
void staging_trigger(Staging *staging);
