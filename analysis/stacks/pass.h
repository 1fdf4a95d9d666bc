/* Feeds a tracker the events of a stream, with marks at chosen offsets.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/stacks/tracker.h"

typedef struct Pass {
    Analysis *analysis;
    Tracker *tracker;
    const StreamInfo *stream;
    uint64_t from;
    const uint64_t *marks; /* in order; the tracker's at_mark must end the work at the last */
    size_t count;
} Pass;

/* It advances the progress by the bytes up to the last mark. */
bool pass_run(const Pass *pass, GError **error);
