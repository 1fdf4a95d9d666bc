/* The streams of a trace, decoded and written out.
 * Threads: one caller for each Trace. The output may be written from workers, in turn. */
#pragma once

#include "analysis/choice.h"
#include "analysis/report/printer.h"

typedef struct ReportOptions {
    StreamChoice streams;
    Filter filter;
    const Format *format; /* NULL for a summary */
    bool merge;           /* by timestamp, as against one stream after the other */
    unsigned threads;
} ReportOptions;

/* Diagnoses go to the log. It is an error if there is no valid packet at all. */
bool report_decode(Trace *trace, const ReportOptions *options, const Output *output,
                   GError **error);
