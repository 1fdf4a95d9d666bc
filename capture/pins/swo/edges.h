/* Finds where one channel of a run of samples changes.
 * Threads: one at a time for each EdgeFinder. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct EdgeFinder {
    unsigned unit_size;
    unsigned channel;
    bool level;   /* of the last sample seen */
    int64_t time; /* how many samples were seen */
} EdgeFinder;

/*
 * Writes the time of each sample that differs from the one before, and stops after the sample that
 * fills the room. Returns how many it wrote; the finder's time tells how far it got.
 */
size_t swo_edges_find(EdgeFinder *finder, const uint8_t *samples, size_t count, int64_t *times,
                      size_t room);

/* The same, a sample at a time. */
size_t swo_edges_find_plainly(EdgeFinder *finder, const uint8_t *samples, size_t count,
                              int64_t *times, size_t room);

static inline bool swo_edges_level(const EdgeFinder *finder, const uint8_t *sample)
{
    return sample[finder->channel / 8] >> finder->channel % 8 & 1;
}
