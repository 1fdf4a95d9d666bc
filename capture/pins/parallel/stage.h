/* What the stages of the parallel receiver share.
 * Threads: any; it keeps no state. */
#pragma once

#include "capture/pins/parallel/kernel.h"
#include "capture/pins/receiver.h"

typedef struct Setting {
    const PinKernels *kernels;
    ByteSink sink;
    Judge judge;
} Setting;

/* As the judge's own, but a glance is enough for what is plainly no trace. */
int64_t judge_score(const Judge *judge, const uint8_t *bytes, size_t size);

/* Whether a score beats another by more than chance. */
static inline bool score_outweighs(int64_t score, int64_t other)
{
    const int64_t chance = 32;
    return score > 2 * MAX(other, 0) + chance;
}

/* A sink that appends the bytes to the array, and ignores gaps and triggers. */
ByteSink collecting_sink(GByteArray *bytes);
