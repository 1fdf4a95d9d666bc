/* A summary as the index keeps it. */
#include "analysis/stacks/summary.h"

typedef enum RowTrait {
    ROW_HAS_SAMPLES = 1 << 0,
    ROW_HAS_DURATIONS = 1 << 1,
    ROW_HAS_INTERRUPT = 1 << 2,
} RowTrait;

/* Time is often the count of instructions, and then costs one byte. */
static void pack_cost(GString *bytes, Cost cost)
{
    pack(bytes, cost.instructions);
    pack_signed(bytes, cost.time - (int64_t)cost.instructions);
}

static Cost unpack_cost(Unpacker *from)
{
    uint64_t instructions = unpack(from);
    return (Cost){instructions, time_within_limit(instructions + unpack_signed(from))};
}

static void pack_extreme(GString *bytes, const Extreme *extreme, uint64_t near)
{
    pack(bytes, extreme->duration);
    pack_signed(bytes, (int64_t)(extreme->end - near));
    pack(bytes, extreme->end - extreme->position.offset);
    pack(bytes, extreme->position.instruction);
}

static Extreme unpack_extreme(Unpacker *from, uint64_t near, const StreamInfo *stream)
{
    Extreme extreme = {.duration = unpack_duration(from), .stream = stream};
    extreme.end = near + unpack_signed(from);
    extreme.position.offset = extreme.end - unpack(from);
    extreme.position.instruction = unpack(from);
    return extreme;
}

static void pack_interrupt(GString *bytes, const InterruptRow *row)
{
    histogram_pack(&row->durations, bytes);
    pack(bytes, row->periods.count);
    pack_double(bytes, row->periods.mean);
    pack_double(bytes, row->periods.squares);
    pack(bytes, row->periods.shortest);
    pack(bytes, row->periods.longest);
}

static void unpack_interrupt(InterruptRow *into, Unpacker *from)
{
    histogram_unpack(&into->durations, from);
    Periods periods = {.count = unpack(from)};
    periods.mean = unpack_double(from);
    periods.squares = unpack_double(from);
    periods.shortest = unpack_duration(from);
    periods.longest = unpack_duration(from);
    periods_merge(&into->periods, &periods);
}

/* A row's numbers are told from those before them, which keeps them small. */
typedef struct Previous {
    FunctionId function;
    uint64_t offset;
} Previous;

static void pack_row(GString *bytes, const Row *row, Previous *previous)
{
    pack_signed(bytes, (int64_t)row->function - previous->function);
    previous->function = row->function;
    pack(bytes, (row->samples ? ROW_HAS_SAMPLES : 0) | (row->interrupt ? ROW_HAS_INTERRUPT : 0) |
                    (row->durations.count ? ROW_HAS_DURATIONS : 0));
    pack(bytes, row->calls);
    pack_cost(bytes, row->own);
    pack_cost(bytes, cost_less(row->inclusive, row->own));
    if (row->samples)
        pack(bytes, row->samples);
    if (row->interrupt)
        pack_interrupt(bytes, row->interrupt);
    if (!row->durations.count)
        return;
    pack_signed(bytes, (int64_t)(row->durations.count - row->calls));
    pack_signed(bytes, row->durations.total - row->inclusive.time);
    pack_extreme(bytes, &row->durations.longest, previous->offset);
    previous->offset = row->durations.longest.end;
    if (row->durations.count > 1)
        pack_extreme(bytes, &row->durations.shortest, previous->offset);
}

static void unpack_row(Summary *into, Unpacker *from, const StreamInfo *stream, unsigned functions,
                       Previous *previous)
{
    previous->function += (FunctionId)unpack_signed(from);
    from->failed |= previous->function >= functions;
    Row *row = summary_row(into, from->failed ? NO_FUNCTION : previous->function);
    unsigned traits = unpack(from);
    uint64_t calls = unpack(from);
    Cost own = unpack_cost(from);
    Cost inclusive = unpack_cost(from);
    cost_add(&inclusive, own);
    row->calls += calls;
    cost_add(&row->own, own);
    cost_add(&row->inclusive, inclusive);
    if (traits & ROW_HAS_SAMPLES)
        row->samples += unpack(from);
    if (traits & ROW_HAS_INTERRUPT)
        unpack_interrupt(row_interrupt(row), from);
    if (!(traits & ROW_HAS_DURATIONS))
        return;
    Durations durations = {.count = calls + unpack_signed(from)};
    durations.total = time_within_limit((uint64_t)inclusive.time + unpack_signed(from));
    durations.longest = unpack_extreme(from, previous->offset, stream);
    previous->offset = durations.longest.end;
    durations.shortest =
        durations.count > 1 ? unpack_extreme(from, previous->offset, stream) : durations.longest;
    durations_merge(&row->durations, &durations);
}

GBytes *summary_pack(const Summary *summary)
{
    GString *bytes = g_string_new(NULL);
    for (unsigned i = 0; i < COUNTER_COUNT; i++)
        pack(bytes, summary->counts[i]);
    pack(bytes, summary->has_clock);
    pack(bytes, summary->source);
    pack(bytes, summary->unit);
    pack(bytes, summary->widest);
    pack_bytes(bytes, summary->data_filter ? (const char *)summary->data_filter : "",
               summary->data_filter ? DATA_FILTER_BYTES : 0);
    pack(bytes, summary->rows->len);
    Previous previous = {0};
    for (unsigned i = 0; i < summary->rows->len; i++)
        pack_row(bytes, &g_array_index(summary->rows, Row, i), &previous);
    pack(bytes, summary->edges->len);
    CallEdge last = {0};
    for (unsigned i = 0; i < summary->edges->len; i++) {
        const CallEdge *edge = &g_array_index(summary->edges, CallEdge, i);
        pack_signed(bytes, (int64_t)edge->caller - last.caller);
        pack_signed(bytes, (int64_t)edge->callee - last.callee);
        pack(bytes, edge->calls);
        pack_cost(bytes, edge->inclusive);
        last = *edge;
    }
    return g_string_free_to_bytes(bytes);
}

static void unpack_totals(Summary *into, Unpacker *from)
{
    for (unsigned i = 0; i < COUNTER_COUNT; i++)
        into->counts[i] += unpack(from);
    bool has_clock = unpack(from);
    ClockSource source = unpack_below(from, CLOCK_SOURCE_COUNT);
    TimeUnit unit = unpack_below(from, UNIT_COUNT);
    if (has_clock)
        summary_note_clock(into, source, unit);
    int64_t widest = unpack_duration(from);
    into->widest = MAX(into->widest, widest);
    size_t size;
    const uint8_t *filter = unpack_bytes(from, &size);
    if (size == DATA_FILTER_BYTES && !into->data_filter)
        into->data_filter = g_malloc0(size);
    for (size_t i = 0; size == DATA_FILTER_BYTES && i < size; i++)
        into->data_filter[i] |= filter[i];
}

bool summary_unpack(Summary *into, GBytes *bytes, const StreamInfo *stream, unsigned functions)
{
    Unpacker from = unpacker(bytes);
    unpack_totals(into, &from);
    Previous previous = {0};
    for (size_t left = unpack_count(&from); left && !from.failed; left--)
        unpack_row(into, &from, stream, functions, &previous);
    FunctionId caller = 0;
    FunctionId callee = 0;
    for (size_t left = into->parts & SUMMARY_EDGES ? unpack_count(&from) : 0; left; left--) {
        caller += (FunctionId)unpack_signed(&from);
        callee += (FunctionId)unpack_signed(&from);
        if (from.failed || caller >= functions || callee >= functions)
            return false;
        CallEdge *edge = summary_edge(into, caller, callee);
        edge->calls += unpack(&from);
        cost_add(&edge->inclusive, unpack_cost(&from));
    }
    return !from.failed;
}
