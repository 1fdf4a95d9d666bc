#include "analysis/report/tally.h"

#include "analysis/formats/event_text.h"

enum {
    GROUP_SIZE = 8,
};

/* Where only the path is unknown, the trace still counts the cycles. */
static bool loses_time(const Event *event)
{
    if (event->type == EVENT_GAP)
        return event->gap.reason != GAP_UNKNOWN_MEMORY && event->gap.reason != GAP_PATH_UNKNOWN;
    return event->type == EVENT_CYCLES && !(event->flags & EVENT_TIMED);
}

static void add_other(Tally *tally, const Event *event)
{
    if (event->flags & EVENT_UNCOMMITTED)
        return;
    if (event->type == EVENT_RANGE)
        tally->instructions += event->range.count;
    if (event->type == EVENT_RANGE || event->type == EVENT_CYCLES)
        tally->cycles += event->cycles;
    tally->cycles_missing |= loses_time(event);
    if (event->type == EVENT_WARNING && !tally->events[EVENT_WARNING])
        tally->first_warning = *event;
    if (event->type == EVENT_GAP && !tally->gaps[event->gap.reason]++ &&
        event->gap.reason == GAP_UNKNOWN_MEMORY)
        tally->first_unknown_address = event->gap.detail;
    tally->events[event->type]++;
}

/* Nearly all events are committed ranges, so a group is summed first and checked after. */
static inline bool add_ranges(const Event *group, uint64_t *instructions, uint64_t *cycles)
{
    const uint64_t unusual = UINT8_MAX | EVENT_UNCOMMITTED << 8;
    uint64_t kinds = 0;
    uint64_t group_instructions = 0;
    uint64_t group_cycles = 0;
#pragma GCC unroll 8
    for (const Event *event = group; event < group + GROUP_SIZE; event++) {
        uint64_t type_flags_and_cycles;
        memcpy(&type_flags_and_cycles, (const char *)event + offsetof(Event, type),
               sizeof(uint64_t));
        kinds |= type_flags_and_cycles;
        group_cycles += type_flags_and_cycles >> 32;
        group_instructions += event->range.count;
    }
    if (kinds & unusual)
        return false;
    *instructions += group_instructions;
    *cycles += group_cycles;
    return true;
}

void tally_add(Tally *tally, const Event *events, size_t count)
{
    uint64_t instructions = 0;
    uint64_t cycles = 0;
    uint64_t ranges = count;
    for (const Event *event = events, *end = events + count; event < end; event++) {
        while (end - event >= GROUP_SIZE && add_ranges(event, &instructions, &cycles))
            event += GROUP_SIZE;
        for (; event < end && event->type == EVENT_RANGE && !(event->flags & EVENT_UNCOMMITTED);
             event++) {
            instructions += event->range.count;
            cycles += event->cycles;
        }
        if (event == end)
            break;
        add_other(tally, event);
        ranges--;
    }
    tally->instructions += instructions;
    tally->cycles += cycles;
    tally->events[EVENT_RANGE] += ranges;
}

void tally_merge(Tally *total, const Tally *part)
{
    if (!total->events[EVENT_WARNING])
        total->first_warning = part->first_warning;
    if (!total->gaps[GAP_UNKNOWN_MEMORY])
        total->first_unknown_address = part->first_unknown_address;
    total->instructions += part->instructions;
    total->cycles += part->cycles;
    total->cycles_missing |= part->cycles_missing;
    for (EventType type = 0; type < EVENT_TYPE_COUNT; type++)
        total->events[type] += part->events[type];
    for (GapReason reason = 0; reason < GAP_REASON_COUNT; reason++)
        total->gaps[reason] += part->gaps[reason];
}

static void add_count(json_t *counts, const char *name, uint64_t count)
{
    if (count)
        json_object_set_new(counts, name,
                            json_integer(json_number_at(counts, name) + (json_int_t)count));
}

json_t *tally_json(const Tally *tally)
{
    json_t *events = json_object();
    for (EventType type = 0; type < EVENT_TYPE_COUNT; type++)
        add_count(events, event_type_name(type), tally->events[type]);
    json_t *gaps = json_object();
    for (GapReason reason = 0; reason < GAP_REASON_COUNT; reason++)
        add_count(gaps, gap_reason_name(reason), tally->gaps[reason]);
    return json_pack("{s:I, s:I, s:I, s:b, s:o, s:o}", "instructions",
                     (json_int_t)tally->instructions, "gaps", (json_int_t)tally->events[EVENT_GAP],
                     "cycles", (json_int_t)tally->cycles, "cycles_complete", !tally->cycles_missing,
                     "events", events, "gaps_by_reason", gaps);
}

#define diagnose(format, ...) \
    g_ptr_array_add(diagnoses, g_strdup_printf("%s: " format, name, __VA_ARGS__))

void tally_diagnose(const Tally *tally, const Setup *setup, const SegmentOutcome *outcome,
                    GPtrArray *diagnoses)
{
    g_autofree char *name = stream_name(setup->stream);
    const Protocol *protocol = setup->unit.protocol;
    if (setup->why_not)
        diagnose("%s", setup->why_not);
    if (!protocol)
        return;
    if (!outcome->found_packet && protocol->no_sync_advice)
        diagnose("no %s sync (A-sync) in %" PRIu64
                 " bytes; check the protocol, record longer, or %s",
                 protocol->name, outcome->bytes_read, protocol->no_sync_advice);
    if (tally->gaps[GAP_UNKNOWN_MEMORY] && !tally->instructions)
        diagnose("no image holds the code that ran, such as 0x%" PRIx64
                 "; give it with --elf or --image",
                 tally->first_unknown_address);
    if (tally->events[EVENT_WARNING]) {
        g_autofree char *first = event_text(&tally->first_warning);
        diagnose("trace and image disagree %" PRIu64 " times in %" PRIu64
                 " ranges, first at byte %" PRIu64 ", where %s; check that the ELF file is the "
                 "build that ran",
                 tally->events[EVENT_WARNING], tally->events[EVENT_RANGE],
                 tally->first_warning.offset, first);
    }
}
