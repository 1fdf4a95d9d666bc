/* Events in, stacks out, in two stages. The first counts ranges and picks out the turns, with no
 * branch that depends on the trace. The turns wait for the next mark of time, and then move the
 * stacks.
 * Threads: one at a time for each Tracker and its Functions. */
#pragma once

#include "analysis/analysis.h"

typedef struct Tracker Tracker;

typedef struct TrackerOptions {
    Functions *functions;
    Trace *trace;
    const StreamInfo *stream;
    bool wants_coverage;
    bool wants_glances; /* as a summary with a sketch needs */
    uint64_t
        coverage_step; /* if set, marks between its multiples get none; the next multiple does */
    const GArray *addresses;
    const Position *probe;
    bool reference_only; /* take no fast path */

    /* All before the offset has been followed. False ends the work. */
    bool (*at_mark)(void *context, Tracker *tracker, uint64_t offset);
    void *context;
} TrackerOptions;

/* With no state, or one that it cannot read, it knows nothing of what came before. */
Tracker *tracker_new(const TrackerOptions *options, GBytes *state, Summary *summary);
void tracker_free(Tracker *tracker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracker, tracker_free)

/* Before the events of each span. With "is_new" the span begins here. */
void tracker_enter(Tracker *tracker, const Setup *setup, const Context *context, const Clock *clock,
                   bool is_new);
void tracker_take(Tracker *tracker, const Event *events, size_t count);

/* Asks for a call of at_mark here. "is_end" gives out the lines that will never be ended. */
void tracker_mark(Tracker *tracker, uint64_t offset, bool is_end);

/* Waits no longer for a mark of time. */
void tracker_flush(Tracker *tracker);

/* Whether the listener or at_mark has ended the work. */
bool tracker_is_done(const Tracker *tracker);

/* These are for at_mark. A summary is whole only once the books are closed. */
void tracker_close_books(Tracker *tracker);

/* A summary's sketch is a listener, so the two do not go together. */
void tracker_set_summary(Tracker *tracker, Summary *summary, FunctionId only_task);
void tracker_set_listener(Tracker *tracker, Listener listener, void *context);
void tracker_tell(Tracker *tracker, HappeningKind kind);
GBytes *tracker_save(const Tracker *tracker);

/* The time at which a state was saved. */
int64_t tracker_state_time(GBytes *state);
