/* Which streams of a trace a command works on.
 * Threads: any. */
#pragma once

#include "analysis/trace.h"

typedef struct StreamChoice {
    const char *buffer; /* NULL for all */
    int id;             /* negative for all */
} StreamChoice;

/* Of StreamInfo. It is an error if none is chosen. */
GPtrArray *choose_streams(const Trace *trace, const StreamChoice *choice, GError **error);

char *stream_names(const GPtrArray *streams);
