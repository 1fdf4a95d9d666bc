/* Interleaves several streams by their timestamps.
 * Threads: one at a time for each Trace. */
#pragma once

#include "analysis/report/printer.h"

/* One stream on its way out. */
typedef struct Lane {
    const StreamInfo *stream;
    Filter filter;
    Printer printer;
    SegmentOutcome outcome;
} Lane;

/*
 * A timestamp and the events up to the next one stay together, and these groups go out in the
 * order of their timestamps. What comes before a stream's first timestamp counts as time 0.
 */
bool merge_decode(Trace *trace, Lane *lanes, unsigned count, const Output *output, GError **error);
