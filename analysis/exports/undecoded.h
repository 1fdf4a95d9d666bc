/* Writes trace out undecoded, for other tools or another store.
 * Threads: one at a time for each Trace. */
#pragma once

#include "analysis/period.h"
#include "analysis/report/printer.h"

/* The deframed bytes of the one stream that the choice picks. */
bool export_raw(Trace *trace, const StreamChoice *choice, const Period *period,
                const Output *output, GError **error);

/* All streams, in the format of storage/bundle.h. */
bool export_bundle(const Timeline *timeline, const Period *period, const Output *output,
                   GError **error);

/* An Arm snapshot, in a directory that is new or empty. */
bool export_snapshot(Trace *trace, const StreamChoice *choice, const Period *period,
                     const char *directory, GError **error);

/* The bytes that it takes to decode a period: those from the sync point before it. */
typedef struct Extent {
    uint64_t from;
    uint64_t to;
    const Setup *setup; /* at the period's start */
} Extent;

bool export_extent(Trace *trace, const StreamInfo *stream, const Period *period, Extent *extent,
                   GError **error);

/* Tells of gaps in a notice, since bytes cannot show them. */
bool export_bytes(Trace *trace, const StreamInfo *stream, uint64_t from, uint64_t to,
                  const Output *output, GError **error);
