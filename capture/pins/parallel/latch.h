/* Does what an FPGA does: reads oversampled pins at each clock edge, and makes a word of them.
 * Threads: one at a time for each Latch. */
#pragma once

#include "capture/pins/parallel/port.h"

typedef struct Latch Latch;

/* The port gets the words, and outlives the latch. */
Latch *latch_new(const PinKernels *kernels, const Wiring *wiring, unsigned unit_size, Port *port);
void latch_free(Latch *latch);

/*
 * From now on reads the pins so many samples after each edge. Call it between whole samples, with
 * the one that comes next, and before the first feed.
 */
void latch_aim(Latch *latch, int offset, const uint8_t *next_sample);

/* The bytes may end inside a sample. */
void latch_feed(Latch *latch, const uint8_t *bytes, size_t size);

/* Reads the last edges, and forgets the samples. */
void latch_finish(Latch *latch);
