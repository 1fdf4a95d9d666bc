/* How one stream tells time. docs/reference/time.md has the rules.
 * Threads: clock_choose one at a time for each Trace; the rest from any. */
#pragma once

#include "analysis/packing.h"
#include "analysis/trace.h"
#include "base/json.h"

typedef enum ClockSource {
    CLOCK_NONE,
    CLOCK_ARRIVAL,
    CLOCK_TIMESTAMPS,
    CLOCK_CYCLES, /* an ITM's local timestamps too */
    CLOCK_SOURCE_COUNT,
} ClockSource;

typedef enum TimeUnit {
    UNIT_INSTRUCTIONS, /* the stream has no times */
    UNIT_NANOSECONDS,
    UNIT_CYCLES, /* where the rate is not known */
    UNIT_TICKS,
    UNIT_MIXED, /* a sum over parts with different units, which means nothing */
    UNIT_COUNT,
} TimeUnit;

typedef struct Clock {
    ClockSource source;
    TimeUnit unit;
    double per_count;     /* units to a cycle or timestamp of the source */
    double per_timestamp; /* the same, if the stream's timestamps can place it; else 0 */
} Clock;

/* The best that the span has, as its first bytes show. */
bool clock_choose(Trace *trace, const Setup *setup, Clock *clock, GError **error);

enum {
    /* The recorder notes the time this often, and a probe holds bytes back for about as long. */
    ARRIVAL_NS = 100000000,
};

#define SLACK_UNKNOWN UINT32_MAX

/* An estimate, and how much earlier or later the truth may be. */
typedef struct Instant {
    int64_t time;
    uint32_t earlier;
    uint32_t later;
} Instant;

static inline bool instant_is_bounded(Instant instant)
{
    return instant.earlier != SLACK_UNKNOWN && instant.later != SLACK_UNKNOWN;
}

/* The least and the most time that can have passed. */
static inline int64_t time_at_least(Instant from, Instant to)
{
    if (from.later == SLACK_UNKNOWN || to.earlier == SLACK_UNKNOWN)
        return 0;
    return MAX(to.time - from.time - to.earlier - from.later, 0);
}

static inline int64_t time_at_most(Instant from, Instant to)
{
    if (from.earlier == SLACK_UNKNOWN || to.later == SLACK_UNKNOWN)
        return INT64_MAX;
    return to.time - from.time + to.later + from.earlier;
}

typedef struct TimeText {
    char text[40];
} TimeText;

const char *clock_source_name(ClockSource source);
const char *time_unit_name(TimeUnit unit);

/* Such as "12.3 us" or "384 cycles". */
TimeText duration_text(int64_t duration, TimeUnit unit);

/* A point of the axis, with all its digits: "0.094001216 s", after a "~" if it is an estimate. */
TimeText instant_text(Instant instant, TimeUnit unit);

/* Adds "time", "estimated" and, if it is known, "uncertainty". */
void instant_to_json(Instant instant, json_t *object);

void instant_pack(Instant instant, GString *bytes);
Instant instant_unpack(Unpacker *from);
