/* Decodes any part of a stream, from the sync point before it.
 * Threads: one at a time for each Trace, whose setups it may add to. */
#pragma once

#include "analysis/walk.h"

typedef struct SegmentSink {
    /* Before the events of each span, with the context as of the first of them. May be NULL. */
    void (*enter)(void *context, const Setup *setup, const Context *start);
    EventSink events;
    void *context;
    PacketSink packets; /* may be NULL */
} SegmentSink;

typedef struct SegmentOutcome {
    bool found_packet;
    bool stopped;        /* by the sink */
    uint64_t bytes_read; /* by the decoder, the run-up from the sync point included */
} SegmentOutcome;

/* The events whose packets lie from one offset up to but not at another. It must not be moved. */
typedef struct Segment {
    Trace *trace;
    const StreamInfo *stream;
    SegmentSink sink;
    SegmentOutcome outcome;
    uint64_t from; /* of what is left, when a span begins */
    uint64_t to;
    const Setup *setup; /* NULL between spans */
    Walk walk;
    bool entered;
    Context context;
} Segment;

void segment_init(Segment *segment, Trace *trace, const StreamInfo *stream, uint64_t from,
                  uint64_t to, const SegmentSink *sink);
void segment_clear(Segment *segment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Segment, segment_clear)

bool segment_is_done(const Segment *segment);

/* Decodes at most that many more bytes. */
bool segment_step(Segment *segment, uint64_t size, GError **error);

/* All of the above in one call. */
bool segment_decode(Trace *trace, const StreamInfo *stream, uint64_t from, uint64_t to,
                    const SegmentSink *sink, SegmentOutcome *outcome, GError **error);
