/* The content of an on-chip buffer (TMC or ETB): aligned frames with no syncs. Where trace was
 * lost, Linux overwrites one frame with a barrier of four full syncs.
 * Threads: one at a time for each Tmc; tmc_is_dump from any. */
#pragma once

#include "capture/tpiu/tpiu.h"

/* Starts zeroed. */
typedef struct Tmc {
    uint8_t part[FRAME_SIZE];
    size_t part_size;
} Tmc;

/* Passes frames on, and makes a gap of each barrier. */
void tmc_feed(Tmc *tmc, Tpiu *tpiu, Staging *staging, const uint8_t *bytes, size_t size);

/* Passes on a frame that is unfinished. */
void tmc_flush(Tmc *tmc, Tpiu *tpiu);

/* Whether the start of a regular file has barriers, and none of the syncs of a port. */
bool tmc_is_dump(const char *path);
