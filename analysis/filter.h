/* Which events of a stream the user wants.
 * Threads: one at a time for each Trace and FilterState; parsing from any. */
#pragma once

#include "analysis/trace.h"

typedef enum TimeKind {
    TIME_NONE,
    TIME_TICKS,   /* a value of the trace's timestamps */
    TIME_SECONDS, /* the same, divided by the timestamp clock */
    TIME_ARRIVAL, /* the wall clock when the bytes were recorded */
} TimeKind;

typedef struct TimeBound {
    TimeKind kind;
    uint64_t ticks;
    double seconds;
    int64_t wall_us;
} TimeBound;

/* Each range includes its start and not its end. */
typedef struct Filter {
    uint64_t from; /* stream offsets */
    uint64_t to;
    TimeBound since;
    TimeBound until;
    Context context; /* its known fields must match */
} Filter;

#define FILTER_NOTHING ((Filter){.to = UINT64_MAX})

/* A number of ticks, a time such as "1.5s" or "20ms", or an ISO 8601 date and time. */
bool time_bound_parse(const char *what, const char *text, TimeBound *bound, GError **error);

/* Gives the filter for one stream, in which every time is an offset or a number of ticks. */
bool filter_resolve(const Filter *filter, Trace *trace, const StreamInfo *stream, Filter *resolved,
                    GError **error);

/* What a filter must remember of the events so far. */
typedef struct FilterState {
    Context context;
    uint64_t time;
} FilterState;

bool filter_needs_time(const Filter *resolved);

/* Whether more than an event's offset matters. */
bool filter_is_selective(const Filter *resolved);

/* Whether the context has all the fields that the wanted one knows, and the same in them. */
bool context_matches(const Context *wanted, const Context *context);

/* Takes the events in order. It does not look at their offsets. */
bool filter_passes(const Filter *resolved, FilterState *state, const Event *event);
