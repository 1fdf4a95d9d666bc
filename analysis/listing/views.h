/* Pages of a stream as the browser shows them: {"from", "next", "begin", "end", "rows"}.
 * Threads: one at a time for each Trace. */
#pragma once

#include "analysis/trace.h"
#include "base/json.h"

typedef struct ViewRequest {
    const StreamInfo *stream;
    uint64_t offset;
    bool backwards;
    unsigned rows;
    unsigned port;  /* of the console */
    Context filter; /* of the listing: its known fields must match */
} ViewRequest;

/* A row per instruction, and one for each other event. */
json_t *view_listing(Trace *trace, const ViewRequest *request, GError **error);

/* The text written to one stimulus port, cut after each line end, and the gaps in it. */
json_t *view_console(Trace *trace, const ViewRequest *request, GError **error);
