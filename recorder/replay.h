/* A stored capture as a source. Its bytes are deframed already, so they pass no reader or intake
 * and go straight to the writer.
 * Threads: one at a time for each Replay; after replay_open, the recording's. */
#pragma once

#include "capture/source.h"
#include "decode/target/target.h"
#include "recorder/tap.h"
#include "storage/writer.h"

typedef struct Replay Replay;

/* As source_new(), but it also takes "replay:NAME", by default of that store. */
Source *source_new_or_replay(const char *spec, const char *store_directory, GError **error);

/* NULL for another kind of source. The source owns it. */
Replay *source_as_replay(const Source *source);

/* Finds the capture, which must not be the one that is recorded to; that may be NULL. */
const CaptureInfo *replay_open(Replay *replay, const CaptureInfo *destination, GError **error);

typedef struct ReplaySink {
    Store *store;
    Writer *writer;
    const Target *corrections;
    Tap tap;
    const char *source; /* for the tap */
} ReplaySink;

typedef struct ReplayStep {
    size_t source_bytes; /* that the original source had delivered for it */
    size_t stream_bytes;
    bool is_last;
} ReplayStep;

/* Stores the next part if it is due. Else it waits, until the monotonic deadline at most. */
bool replay_step(Replay *replay, const ReplaySink *sink, int64_t deadline_us, ReplayStep *step,
                 GError **error);
