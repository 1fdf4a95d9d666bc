/* The parts of parallel_receiver.
 * Threads: one at a time for each receiver; the rest from any. */
#pragma once

#include "capture/pins/parallel/stage.h"

/* As its open, with a choice of kernels. */
void *parallel_open(const Setting *setting, const Wiring *wiring, const LogicFormat *logic);

/* The bytes that the samples carry. The wiring is complete. */
GByteArray *parallel_decode(const Wiring *wiring, const Samples *samples, const Judge *judge);

/* Of Candidate, best first: the few wirings that carry trace. A complete one given is the
 * favourite, but others are tried as well. */
GArray *parallel_candidates(const Wiring *given, const Samples *samples, const Judge *judge);

void parallel_detect(const Wiring *given, const Samples *samples, const Judge *judge,
                     GArray *candidates);
void parallel_examine(const Wiring *wiring, const Samples *samples, const Judge *judge,
                      GArray *findings);
