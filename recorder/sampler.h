/* Lets another thread take a sample of a running source, at no cost while none does.
 * Threads: sampler_deliver from the recording's thread, sampler_listen from any other. */
#pragma once

#include "recorder/sample.h"

typedef struct Sampler {
    GMutex lock;
    GCond changed;
    Delivery connection; /* the last DELIVERY_CONNECTED, until the source goes */
    uint64_t position;   /* bytes since then, or since a gap */
    Sample *sample;      /* NULL while nobody listens */
    bool sample_is_full;
} Sampler;

void sampler_init(Sampler *sampler);
void sampler_clear(Sampler *sampler);

/* For the recording's thread, with every delivery. */
void sampler_deliver(Sampler *sampler, const Delivery *delivery);

/* One at a time, since each holds a large sample. It returns at once if nothing is connected. */
Sample *sampler_listen(Sampler *sampler, int64_t duration_us, GError **error);
