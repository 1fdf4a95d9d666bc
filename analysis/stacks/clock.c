#include "analysis/stacks/clock.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/segment.h"

enum {
    SAMPLED_BYTES = 128 << 10,
    ENOUGH_SEEN = 2,
    ITM_PRESCALER_SHIFT = 8,
};

static const double NANOSECONDS = 1e9;

typedef struct Seen {
    unsigned cycle_counts;
    unsigned timestamps;
    uint64_t timestamp_hz; /* as an STM tells it */
} Seen;

static bool look(void *context, const Event *events, size_t count)
{
    Seen *seen = context;
    for (const Event *event = events; event < events + count; event++) {
        if (event->type == EVENT_TIMESTAMP)
            seen->timestamps += !(event->flags & EVENT_UNSYNCED) && event->timestamp;
        else if (event->type == EVENT_FREQUENCY)
            seen->timestamp_hz = event->frequency;
        else
            seen->cycle_counts +=
                event->type == EVENT_LOCAL_TIMESTAMP || event->flags & EVENT_TIMED;
    }
    return seen->cycle_counts < ENOUGH_SEEN || seen->timestamps < ENOUGH_SEEN;
}

/* An ITM can divide its clock by 4, 16 or 64. */
static unsigned cycles_per_count(const UnitSettings *unit)
{
    uint32_t control = unit_register(unit, "ITMTCR") | unit_register(unit, "ITM_TCR");
    bool is_itm = g_str_equal(unit->protocol->name, "itm");
    return is_itm ? 1u << 2 * (control >> ITM_PRESCALER_SHIFT & 3) : 1;
}

bool clock_choose(Trace *trace, const Setup *setup, Clock *clock, GError **error)
{
    Seen seen = {0};
    SegmentOutcome outcome;
    *clock = (Clock){CLOCK_NONE, UNIT_INSTRUCTIONS, 1, 0};
    if (!setup->unit.protocol)
        return true;
    if (!segment_decode(trace, setup->stream, setup->begin,
                        MIN(setup->begin + SAMPLED_BYTES, setup->end),
                        &(SegmentSink){NULL, look, &seen, NULL}, &outcome, error))
        return false;
    bool has_cycles = seen.cycle_counts >= ENOUGH_SEEN;
    bool has_timestamps = seen.timestamps >= ENOUGH_SEEN;
    double cpu_hz = (double)setup->target->cpu_hz;
    double timestamp_hz =
        (double)(setup->target->timestamp_hz ? setup->target->timestamp_hz : seen.timestamp_hz);
    double per_timestamp = has_timestamps && timestamp_hz ? NANOSECONDS / timestamp_hz : 0;
    double cycles = cycles_per_count(&setup->unit);
    if (has_cycles && cpu_hz)
        *clock =
            (Clock){CLOCK_CYCLES, UNIT_NANOSECONDS, cycles * NANOSECONDS / cpu_hz, per_timestamp};
    else if (per_timestamp)
        *clock = (Clock){CLOCK_TIMESTAMPS, UNIT_NANOSECONDS, per_timestamp, per_timestamp};
    else if (has_cycles)
        *clock = (Clock){CLOCK_CYCLES, UNIT_CYCLES, cycles, 0};
    else if (has_timestamps)
        *clock = (Clock){CLOCK_TIMESTAMPS, UNIT_TICKS, 1, 1};
    else if (trace->has_pace)
        *clock = (Clock){CLOCK_ARRIVAL, UNIT_NANOSECONDS, 1, 0};
    return true;
}

const char *clock_source_name(ClockSource source)
{
    return (const char *[]){"none", "arrival", "timestamps", "cycles"}[source];
}

const char *time_unit_name(TimeUnit unit)
{
    return (const char *[]){"instructions", "ns", "cycles", "ticks", "mixed"}[unit];
}

TimeText duration_text(int64_t duration, TimeUnit unit)
{
    static const char *const names[] = {"ns", "us", "ms", "s"};
    TimeText shown = {"?"};
    double value = (double)duration;
    unsigned scale = 0;
    for (; fabs(value) >= 999.95 && scale + 1 < G_N_ELEMENTS(names); scale++)
        value /= 1000;
    if (unit == UNIT_NANOSECONDS)
        g_snprintf(shown.text, sizeof shown.text, fabs(value) < 1000 ? "%.4g %s" : "%.0f %s", value,
                   names[scale]);
    else if (unit != UNIT_MIXED)
        g_snprintf(shown.text, sizeof shown.text, "%" PRId64 " %s", duration, time_unit_name(unit));
    return shown;
}

TimeText instant_text(Instant instant, TimeUnit unit)
{
    TimeText shown;
    const char *mark = instant.earlier || instant.later ? "~" : "";
    int64_t size = ABS(instant.time);
    if (unit == UNIT_NANOSECONDS)
        g_snprintf(shown.text, sizeof shown.text, "%s%s%" PRId64 ".%09" PRId64 " s", mark,
                   instant.time < 0 ? "-" : "", size / (int64_t)NANOSECONDS,
                   size % (int64_t)NANOSECONDS);
    else
        g_snprintf(shown.text, sizeof shown.text, "%s%s", mark,
                   duration_text(instant.time, unit).text);
    return shown;
}

void instant_to_json(Instant instant, json_t *object)
{
    json_object_set_new(object, "time", json_integer(instant.time));
    json_object_set_new(object, "estimated", json_boolean(instant.earlier || instant.later));
    if (instant_is_bounded(instant))
        json_object_set_new(object, "uncertainty",
                            json_integer(MAX(instant.earlier, instant.later)));
}

void instant_pack(Instant instant, GString *bytes)
{
    pack_signed(bytes, instant.time);
    pack(bytes, instant.earlier);
    pack(bytes, instant.later);
}

Instant instant_unpack(Unpacker *from)
{
    Instant instant = {.time = unpack_time(from)};
    instant.earlier = unpack(from);
    instant.later = unpack(from);
    return instant;
}
