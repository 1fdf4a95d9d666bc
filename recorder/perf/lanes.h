/* Sorts fragments of AUX trace into a stream per CPU, with a gap wherever a stream breaks.
 * Threads: one at a time for each Lanes. */
#pragma once

#include "recorder/intake.h"
#include "recorder/perf/units.h"

typedef struct Lanes Lanes;

/* With "only", other CPUs' buffers are left out. The arguments must outlive the result. */
Lanes *lanes_new(const PerfUnits *units, const char *only, const Destination *destination);
void lanes_free(Lanes *lanes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lanes, lanes_free)

/* A fragment is what a sink took between a start and a stop. That CPU's event collected it. */
void lanes_begin(Lanes *lanes, uint32_t cpu, bool framed);
bool lanes_feed(Lanes *lanes, const uint8_t *bytes, size_t size, GError **error);

/* Trace is missing at this point of the fragment. */
void lanes_lose(Lanes *lanes, GapReason reason);
bool lanes_end(Lanes *lanes, GError **error);

/* The file ends before its time. */
bool lanes_cut_off(Lanes *lanes, GError **error);
