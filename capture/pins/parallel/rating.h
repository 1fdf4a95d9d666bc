/* How much the bytes that come of some wiring look like trace.
 * Threads: any; it keeps no state. */
#pragma once

#include "capture/pins/receiver.h"

typedef struct Rating {
    int64_t score;
    size_t size; /* of the bytes that were not idle filler */
    bool synced;
} Rating;

/* Whether full syncs come a whole number of frames apart, which needs the right set of pins. */
bool bytes_are_synced(const uint8_t *bytes, size_t size);

/*
 * Filler says nothing of the pins' order, and a run of one value passes for packets, so both are
 * first taken out, in place. The score of more than so many bytes is estimated from parts.
 */
Rating rate_bytes(GByteArray *bytes, const Judge *judge, size_t most_judged);

Rating rate_wiring(const Wiring *wiring, const Samples *samples, const Judge *judge);

/* Whether its bytes are synced when no judge helps to find where they begin. */
bool wiring_shows_syncs(const Wiring *wiring, const Samples *samples);

static inline bool rating_is_trace(Rating rating)
{
    return rating.synced || rating.score > (int64_t)rating.size / 8;
}

/* Whether one score beats another by more than a harmless change of the bytes would. */
static inline bool score_is_better(int64_t score, int64_t other)
{
    const int64_t chance = 16;
    return score > other + ABS(other) / 32 + chance;
}
