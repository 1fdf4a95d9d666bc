/* A capture's bytes and marks in the order of their arrival, as far as it reached when opened.
 * Threads: one at a time for each Store and its Playbacks. */
#pragma once

#include "storage/store.h"

typedef enum CueKind {
    CUE_END,
    CUE_BYTES,
    CUE_HOLE, /* bytes that are not kept; the mark has the reason and their number */
    CUE_MARK,
} CueKind;

/* What it points to lasts until the next one is taken. */
typedef struct Cue {
    CueKind kind;
    Moment at;                /* of bytes or a mark */
    const StreamInfo *stream; /* of bytes or a hole */
    const uint8_t *bytes;
    size_t size;
    Mark mark;
    const GPtrArray *streams; /* of StreamInfo: those that a mark lies in */
} Cue;

typedef struct PlaybackOptions {
    size_t size_limit; /* of a cue's bytes */
    bool evenly;       /* between marks the streams keep abreast, whenever their bytes arrived */
} PlaybackOptions;

typedef struct Playback Playback;

/* The store and the capture must outlive it. */
Playback *playback_new(Store *store, const CaptureInfo *capture, PlaybackOptions options,
                       GError **error);
void playback_free(Playback *playback);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Playback, playback_free)

/* No cue's bytes lie in two spans of the target description. */
bool playback_next(Playback *playback, Cue *cue, GError **error);

/* The description of the bytes last given, as the texts of a TargetSpan. */
char *const *playback_target(const Playback *playback);
