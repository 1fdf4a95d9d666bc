/* A stretch of what a source delivers, kept in memory to be examined.
 * Threads: one at a time for each Sample. */
#pragma once

#include "capture/reader.h"

enum {
    SAMPLE_SIZE_LIMIT = 32 << 20,
};

typedef struct Sample {
    GByteArray *bytes;
    bool connected;
    Framing framing; /* as the device gives it */
    LogicFormat *logic;
    uint64_t gaps[GAP_REASON_COUNT];
    size_t skip; /* bytes to leave out at the start, so that it begins at a whole sample or frame */
    char *problem;
} Sample;

Sample *sample_new(void);
void sample_free(Sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)

/* False once it wants no more. A gap starts it afresh while it is short, and else ends it. */
bool sample_add(Sample *sample, const Delivery *delivery);

/* Takes the source, and listens to one connection; to a live one for at most that long. */
Sample *sample_take(Source *source, int64_t duration_us);
