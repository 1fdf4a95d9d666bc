/* The timing of oversampled pins: where the clock's edges are, and when to read the data.
 * Threads: any; it keeps no state. */
#pragma once

#include <string.h>

#include "capture/pins/receiver.h"

enum {
    MOST_CHANNELS = 64,
};

static inline size_t samples_count(const Samples *samples)
{
    return samples->size / samples->logic->unit_size;
}

static inline uint64_t samples_at(const Samples *samples, size_t index)
{
    unsigned unit_size = samples->logic->unit_size;
    size_t at = index * unit_size;
    uint64_t value = 0;
    if (at + sizeof value <= samples->size)
        memcpy(&value, samples->bytes + at, sizeof value);
    else
        memcpy(&value, samples->bytes + at, unit_size);
    return GUINT64_FROM_LE(value) & UINT64_MAX >> (64 - 8 * unit_size);
}

static inline uint64_t pin_bit(int pin)
{
    return pin == NO_PIN ? 0 : UINT64_C(1) << pin;
}

/* The bits of TRACEDATA and TRACECTL. */
uint64_t wiring_signals(const Wiring *wiring);

/* The indexes, as size_t, of the samples in which the channel has just changed. It may stop once
 * it has enough. */
GArray *channel_edges(const Samples *samples, int channel, size_t enough);

/* The usual number of samples from edge to edge, leaving out pauses; 0 for under two edges. */
double edges_spacing(const GArray *edges);

typedef struct Eye {
    int offset;     /* of the sample to read, from the first with the clock's new level */
    size_t changes; /* of the signals, on which the choice rests */
} Eye;

/* The place within half a spacing of the edges that is farthest from the signals' changes. */
Eye eye_find(const Samples *samples, const GArray *edges, uint64_t signals);
