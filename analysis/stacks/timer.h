/* Turns a stream's marks of time into an instant for each turn between them.
 * Threads: that of the Tracker that it belongs to. */
#pragma once

#include "analysis/packing.h"
#include "analysis/stacks/turn.h"

/* A point whose time the trace gives. */
typedef struct TimeMark {
    int64_t time;
    uint64_t instructions;
} TimeMark;

typedef struct Timer {
    Clock clock;
    TimeMark last;
    bool loose;          /* time of unknown length has passed since the last mark */
    bool times_elements; /* a timestamp is that of what came just before it, as an ETM's is */
    double rate;         /* time to an instruction, between the last two marks */
    double usual_rate;   /* the lesser of the last two rates */
    int64_t width;       /* the time between the last two marks */
    int64_t floor;       /* the latest time given out, since estimates must not go back */

    int64_t counted_from; /* the time at which "counts" was 0 */
    uint64_t counts;
    int64_t epoch; /* added to timestamps, which start again when the target does */
    uint64_t timestamp;
    uint64_t timestamp_offset;

    Trace *trace;
    const StreamInfo *stream;
    GArray *arrivals; /* of the chunk last asked for */
    uint64_t arrivals_end;
} Timer;

static inline int64_t time_scaled(uint64_t count, double factor)
{
    return (int64_t)MIN((double)count * factor + 0.5, (double)TIME_LIMIT);
}

Timer timer_new(void);
void timer_clear(Timer *timer);

/* Time of unknown length passes here. No turn may be waiting. */
void timer_loosen(Timer *timer);

/* What ends a run of turns, and so times it. */
typedef enum Ending {
    ENDED_BY_NOTHING, /* a gap, the end, or too long a wait */
    ENDED_BY_MARK,
    ENDED_BY_OWN_MARK,    /* one that times the last turn itself */
    ENDED_BY_SHARED_MARK, /* one that times all of them */
} Ending;

typedef struct Interval {
    Ending ending;
    TimeMark next;
    double rate;
    int64_t counted_from;
    uint64_t counts;
    int64_t epoch;
    uint64_t timestamp;
} Interval;

/* Whether the event is a mark of time. If so, fills in the interval that it ends. */
bool timer_read(Timer *timer, const Event *event, uint64_t instructions, Interval *interval);
Interval timer_open_interval(const Timer *timer, uint64_t instructions);

/* Whether turns wait for the next mark. Those of other clocks have their time at once. */
static inline bool timer_looks_ahead(const Timer *timer)
{
    return timer->clock.source >= CLOCK_TIMESTAMPS;
}

Instant timer_estimate(Timer *timer, const Interval *interval, const Turn *turn, bool is_last);

static inline Instant timer_instant(Timer *timer, const Interval *interval, const Turn *turn,
                                    bool is_last)
{
    if (timer->clock.source == CLOCK_NONE)
        return (Instant){(int64_t)turn->instructions, 0, 0};
    return timer_estimate(timer, interval, turn, is_last);
}

/* After the interval's turns have had their instants. */
void timer_pass(Timer *timer, const Interval *interval);

/*
 * Ranges in a row that each have their cycles, with no turn to time among them. It leaves the timer
 * as timer_read() and timer_pass() for each would, but divides only for the last two.
 */
typedef struct Stride {
    int64_t time;
    uint64_t counts;
    int64_t width; /* the last range's time, and its instructions */
    unsigned count;
    int64_t earlier_width;
    unsigned earlier_count;
    bool has_rate, has_usual_rate, had_usual_rate; /* whether those are above 0 */
} Stride;

static inline bool timer_can_stride(const Timer *timer, uint64_t instructions)
{
    return timer->clock.source == CLOCK_CYCLES && !timer->loose &&
           timer->last.instructions == instructions;
}

static inline Stride timer_stride(const Timer *timer)
{
    return (Stride){timer->last.time, timer->counts, .has_rate = timer->rate != 0,
                    .has_usual_rate = timer->usual_rate != 0};
}

static inline void stride_step(Stride *stride, const Timer *timer, const Event *range)
{
    stride->counts += range->cycles;
    int64_t time = timer->counted_from + time_scaled(stride->counts, timer->clock.per_count);
    stride->earlier_width = stride->width;
    stride->earlier_count = stride->count;
    stride->width = MAX(time - stride->time, 0);
    stride->count = range->range.count;
    stride->time += stride->width;
    stride->had_usual_rate = stride->has_usual_rate;
    stride->has_usual_rate = (stride->width != 0) & (stride->has_rate | !stride->has_usual_rate);
    stride->has_rate = stride->width != 0;
}

/* After one step or more. */
void timer_pass_stride(Timer *timer, const Stride *stride, uint64_t instructions);

void timer_pack(const Timer *timer, GString *bytes);
void timer_unpack(Timer *timer, Unpacker *from);
