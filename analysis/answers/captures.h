/* What the command line and the API both say about a store's captures.
 * Threads: one at a time for each Store or Trace. */
#pragma once

#include "analysis/trace.h"
#include "base/json.h"
#include "storage/verify.h"

json_t *capture_json(const CaptureInfo *capture);
json_t *stream_json(const StreamInfo *stream);

/* {"captures": [...]}, each with its streams; for a mirror, see analysis/answers/fleet.h. */
json_t *captures_json(Store *store, GError **error);

/* The trace's streams, and how the end of each is decoded. */
json_t *trace_streams_json(Trace *trace, GError **error);

/* ISO 8601, in UTC. */
json_t *wall_time_json(int64_t wall_us);

/* As store_verify(), and that the images which descriptions name are there. */
bool captures_verify(Store *store, Verdict *verdict, GError **error);
