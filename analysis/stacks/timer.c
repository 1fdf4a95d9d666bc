#include "analysis/stacks/timer.h"

enum {
    NS_PER_US = 1000,
};

Timer timer_new(void)
{
    return (Timer){.loose = true, .arrivals = g_array_new(false, false, sizeof(ArrivalMark))};
}

void timer_clear(Timer *timer)
{
    g_clear_pointer(&timer->arrivals, g_array_unref);
}

static int64_t arrival_time(Timer *timer, uint64_t offset)
{
    GArray *marks = timer->arrivals;
    if (!marks->len || offset < g_array_index(marks, ArrivalMark, 0).offset ||
        offset >= timer->arrivals_end) {
        g_array_set_size(marks, 0);
        timer->arrivals_end =
            timer->trace->ops->arrival_marks(timer->trace, timer->stream, offset, marks);
    }
    if (!marks->len)
        return timer->floor;
    const ArrivalMark *mark = &g_array_index(marks, ArrivalMark, 0);
    const ArrivalMark *last = mark + marks->len - 1;
    while (mark < last && mark[1].offset <= offset)
        mark++;
    int64_t time = mark->elapsed_us * NS_PER_US;
    if (mark == last || offset < mark->offset)
        return time;

    /* Bytes that came in one read still took a nanosecond each, so that their order shows. */
    int64_t bytes = (int64_t)(mark[1].offset - mark->offset);
    int64_t width = CLAMP(mark[1].elapsed_us * NS_PER_US - time, bytes, ARRIVAL_NS);
    return time + width * (int64_t)(offset - mark->offset) / bytes;
}

/* The best guess after time of unknown length. */
static int64_t time_of_return(Timer *timer, uint64_t offset)
{
    bool can_tell = timer->trace->has_pace && timer->clock.unit == UNIT_NANOSECONDS;
    return can_tell ? arrival_time(timer, offset) : 0;
}

void timer_loosen(Timer *timer)
{
    timer->loose = true;
    timer->last.time = timer->floor;
}

Interval timer_open_interval(const Timer *timer, uint64_t instructions)
{
    return (Interval){ENDED_BY_NOTHING, {timer->last.time, instructions},
                      timer->rate,      timer->counted_from,
                      timer->counts,    timer->epoch,
                      timer->timestamp};
}

/* A slow stretch, such as a sleep, says little of the next. */
static int64_t run_since_mark(const Timer *timer, uint64_t instructions)
{
    double rate = MIN(timer->rate, timer->usual_rate);
    return timer->loose ? 0 : time_scaled(instructions - timer->last.instructions, rate);
}

static bool read_cycles(Timer *timer, const Event *event, uint64_t count, Interval *interval)
{
    /* Where timestamps can say when the trace went on, the counts wait for one. */
    if (timer->clock.source != CLOCK_CYCLES || (timer->loose && timer->clock.per_timestamp))
        return false;
    interval->counts += count;
    if (timer->loose) {
        interval->counted_from = MAX(timer->last.time + time_scaled(count, timer->clock.per_count),
                                     time_of_return(timer, event->offset));
        interval->counts = 0;
    }
    interval->next.time =
        interval->counted_from + time_scaled(interval->counts, timer->clock.per_count);
    return true;
}

static bool read_timestamp(Timer *timer, const Event *event, Interval *interval)
{
    const Clock *clock = &timer->clock;
    if (!clock->per_timestamp || event->flags & EVENT_UNSYNCED)
        return false;
    int64_t own = time_scaled(event->timestamp, clock->per_timestamp);
    if (event->timestamp < timer->timestamp) {
        int64_t away =
            timer->trace->has_pace && clock->unit == UNIT_NANOSECONDS
                ? arrival_time(timer, event->offset) - arrival_time(timer, timer->timestamp_offset)
                : 0;
        int64_t run = run_since_mark(timer, interval->next.instructions);
        interval->epoch = timer->last.time + MAX(away, run) - own;
    }
    interval->timestamp = event->timestamp;
    timer->timestamp_offset = event->offset;
    interval->next.time = own + interval->epoch;
    if (clock->source == CLOCK_TIMESTAMPS)
        return true;

    /* Cycles are finer, but their counter may stand still while the core sleeps. */
    int64_t uncounted = time_scaled(event->cycles, clock->per_count);
    int64_t tolerance = (int64_t)(2 * (clock->per_timestamp + clock->per_count)) + timer->width;
    timer->timestamp = interval->timestamp;
    timer->epoch = interval->epoch;
    if (!timer->loose && interval->next.time - uncounted <= timer->last.time + tolerance)
        return false;
    interval->counted_from = interval->next.time - uncounted;
    interval->counts = 0;
    return true;
}

bool timer_read(Timer *timer, const Event *event, uint64_t instructions, Interval *interval)
{
    *interval = timer_open_interval(timer, instructions);
    bool is_mark;
    if (event->type == EVENT_LOCAL_TIMESTAMP) {
        is_mark = read_cycles(timer, event, event->local_timestamp.delta, interval);
        interval->ending = event->local_timestamp.delays ? ENDED_BY_MARK : ENDED_BY_SHARED_MARK;
    } else if (event->type == EVENT_TIMESTAMP) {
        is_mark = read_timestamp(timer, event, interval);
        interval->ending = timer->times_elements ? ENDED_BY_OWN_MARK : ENDED_BY_MARK;
    } else {
        is_mark = read_cycles(timer, event, event->cycles, interval);
        interval->ending = ENDED_BY_OWN_MARK;
    }
    if (!is_mark)
        return false;
    interval->next.time = MAX(interval->next.time, timer->last.time);
    if (!timer->loose && instructions > timer->last.instructions)
        interval->rate = (double)(interval->next.time - timer->last.time) /
                         (double)(instructions - timer->last.instructions);
    return true;
}

static uint32_t slack(int64_t time)
{
    return CLAMP(time, 0, SLACK_UNKNOWN);
}

static Instant between_marks(const Timer *timer, const Interval *interval, const Turn *turn,
                             bool is_last)
{
    TimeMark last = timer->last;
    TimeMark next = interval->next;
    bool is_arrival = turn->kind < TURN_EVENT;
    if (!timer->loose && turn->instructions == last.instructions && is_arrival)
        return (Instant){last.time, 0, 0};
    if (interval->ending == ENDED_BY_NOTHING) {
        int64_t run = run_since_mark(timer, turn->instructions);
        return (Instant){last.time + run, timer->loose ? SLACK_UNKNOWN : slack(run), SLACK_UNKNOWN};
    }
    if (turn->instructions == next.instructions &&
        (interval->ending == ENDED_BY_SHARED_MARK ||
         (interval->ending == ENDED_BY_OWN_MARK && is_last)))
        return (Instant){next.time, 0, 0};
    int64_t ahead = time_scaled(next.instructions - turn->instructions, interval->rate);
    int64_t time = MAX(next.time - ahead, last.time);
    return (Instant){time, timer->loose ? SLACK_UNKNOWN : slack(time - last.time),
                     slack(next.time - time)};
}

Instant timer_estimate(Timer *timer, const Interval *interval, const Turn *turn, bool is_last)
{
    Instant instant = timer->clock.source == CLOCK_ARRIVAL
                          ? (Instant){arrival_time(timer, turn->offset), 2 * ARRIVAL_NS, ARRIVAL_NS}
                          : between_marks(timer, interval, turn, is_last);
    if (instant.time < timer->floor) {
        instant.earlier = slack(instant.earlier + timer->floor - instant.time);
        instant.time = timer->floor;
    }
    /* A timestamp stands for a whole tick of its clock. */
    if (timer->clock.source == CLOCK_TIMESTAMPS)
        instant.later = slack((int64_t)instant.later + (int64_t)timer->clock.per_count);
    timer->floor = instant.time;
    return instant;
}

void timer_pass(Timer *timer, const Interval *interval)
{
    if (interval->ending == ENDED_BY_NOTHING)
        return;
    if (!timer->loose) {
        timer->width = interval->next.time - timer->last.time;
        timer->usual_rate = timer->usual_rate ? MIN(timer->rate, interval->rate) : interval->rate;
    }
    timer->last = interval->next;
    timer->floor = MAX(timer->floor, interval->next.time);
    timer->loose = false;
    timer->rate = interval->rate;
    timer->counted_from = interval->counted_from;
    timer->counts = interval->counts;
    timer->epoch = interval->epoch;
    timer->timestamp = interval->timestamp;
}

void timer_pass_stride(Timer *timer, const Stride *stride, uint64_t instructions)
{
    double earlier_rate =
        stride->earlier_count ? (double)stride->earlier_width / stride->earlier_count : timer->rate;
    timer->rate = (double)stride->width / stride->count;
    timer->usual_rate = stride->had_usual_rate ? MIN(earlier_rate, timer->rate) : timer->rate;
    timer->width = stride->width;
    timer->last = (TimeMark){stride->time, instructions};
    timer->floor = MAX(timer->floor, stride->time);
    timer->counts = stride->counts;
}

void timer_pack(const Timer *timer, GString *bytes)
{
    const int64_t numbers[] = {timer->last.time,
                               (int64_t)timer->last.instructions,
                               timer->loose,
                               timer->floor,
                               timer->width,
                               timer->counted_from,
                               (int64_t)timer->counts,
                               timer->epoch,
                               (int64_t)timer->timestamp,
                               (int64_t)timer->timestamp_offset};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        pack_signed(bytes, numbers[i]);
    pack_double(bytes, timer->rate);
    pack_double(bytes, timer->usual_rate);
}

void timer_unpack(Timer *timer, Unpacker *from)
{
    timer->last.time = unpack_time(from);
    timer->last.instructions = unpack_signed(from);
    timer->loose = unpack_signed(from);
    timer->floor = unpack_time(from);
    timer->width = unpack_time(from);
    timer->counted_from = unpack_time(from);
    timer->counts = unpack_signed(from);
    timer->epoch = unpack_time(from);
    timer->timestamp = unpack_signed(from);
    timer->timestamp_offset = unpack_signed(from);
    timer->rate = unpack_double(from);
    timer->usual_rate = unpack_double(from);
}
