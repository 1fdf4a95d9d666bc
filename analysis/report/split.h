/* Decodes one span on several threads, with exactly the output of one.
 *
 * The span is cut into jobs. A worker runs up to its job from the sync before it. When its turn to
 * write comes, it compares the state that it began in with the state that the job before ended in.
 * Nearly always they are equal. If not, it takes that state and does the job again.
 * Threads: one caller for each Trace. Its workers write in turn, and end before it returns. */
#pragma once

#include "analysis/report/printer.h"

typedef struct SplitOptions {
    unsigned threads;
    uint64_t job_size;
    const Output *output;
} SplitOptions;

typedef struct SplitOutcome {
    SegmentOutcome segment;
    uint64_t jobs;
    uint64_t jobs_repeated;
} SplitOutcome;

/* Prints the part of the span that the printer's filter allows, and adds to the outcome. */
bool split_decode(Trace *trace, const Setup *setup, Printer *printer, const SplitOptions *options,
                  SplitOutcome *outcome, GError **error);
