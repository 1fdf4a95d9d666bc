/* Turns events into turns, and once they have their times, hands those to the stacks. */
#include "analysis/stacks/tracker_private.h"
#include "decode/flow/classify.h"

enum {
    WAITING_LIMIT = 1 << 19,  /* turns; then they get their times with no later mark */
    DRAIN_INTERVAL = 1 << 30, /* instructions, so that no count of a site overflows */
    TASK_MARK_SIZE = 2,
};

static bool restore(Tracker *tracker, GBytes *state)
{
    Unpacker from = unpacker(state);
    Stacks *stacks = &tracker->stacks;
    Turn turn = {0};
    stacks->instant = instant_unpack(&from);
    tracker->trail.instructions = turn.instructions = unpack(&from);
    stacks->turn = &turn;
    timer_unpack(&tracker->timer, &from);
    stacks_unpack(stacks, &from);
    stacks->turn = NULL;
    return !from.failed;
}

static void sketch_into(Tracker *tracker, const Summary *summary)
{
    if (!summary->sketch)
        return;
    tracker->stacks.listener = sketch_listen;
    tracker->stacks.listener_context = summary->sketch;
}

Tracker *tracker_new(const TrackerOptions *options, GBytes *state, Summary *summary)
{
    Tracker *tracker = g_new(Tracker, 1);
    *tracker = (Tracker){
        *options,
        .trail = {.offset = UINT64_MAX, .symbol = NO_SYMBOL},
        .sites = {.functions = options->functions,
                  .coverage = options->wants_coverage ? coverage_new() : NULL},
        .next_glance = options->wants_glances ? 0 : UINT64_MAX,
        .probed = !options->probe,
        .events = g_array_new(false, false, sizeof(Event)),
        .timer = timer_new(),
    };
    tracker->timer.trace = options->trace;
    tracker->timer.stream = options->stream;
    stacks_init(&tracker->stacks, options->functions, options->stream, &tracker->timer.clock);
    tracker->stacks.summary = tracker->stacks.wanted = summary;
    if (state && !restore(tracker, state)) {
        tracker_free(tracker);
        return tracker_new(options, NULL, summary);
    }
    sketch_into(tracker, summary);
    return tracker;
}

void tracker_free(Tracker *tracker)
{
    sites_clear(&tracker->sites);
    g_clear_pointer(&tracker->sites.coverage, coverage_free);
    while (tracker->coverages.length) {
        g_autoptr(Coverage) unused = g_queue_pop_head(&tracker->coverages);
    }
    g_free(tracker->turns);
    g_array_unref(tracker->events);
    timer_clear(&tracker->timer);
    stacks_clear(&tracker->stacks);
    g_free(tracker);
}

static void reach_mark(Tracker *tracker)
{
    Stacks *stacks = &tracker->stacks;
    g_autoptr(Coverage) coverage = g_queue_pop_head(&tracker->coverages);
    if (coverage && stacks->summary->coverage)
        summary_take_coverage(stacks->summary, g_steal_pointer(&coverage));
    stacks_charge(stacks);
    if (!tracker->options.at_mark(tracker->options.context, tracker, stacks->turn->offset))
        stacks->stopped = true;
}

static void take_other_turn(Tracker *tracker, const Turn *turn)
{
    stacks_take(&tracker->stacks, turn->kind == TURN_EVENT
                                      ? &g_array_index(tracker->events, Event, turn->address)
                                      : NULL);
    if (turn->kind == TURN_MARK)
        reach_mark(tracker);
}

/* The second stage. */
static void settle(Tracker *tracker, const Interval *interval)
{
    Stacks *stacks = &tracker->stacks;
    Timer *timer = &tracker->timer;
    const Turn *end = tracker->turns + tracker->count;
    const Turn *last = tracker->count ? end - 1 : end;

    /* Marks must not change the time of what lies before them. */
    while (last > tracker->turns && last->kind >= TURN_LAST_LINES)
        last--;
    for (const Turn *turn = tracker->turns; turn < end && !stacks->stopped; turn++) {
        stacks->turn = turn;
        stacks->instant = timer_instant(timer, interval, turn, turn >= last);
        if (turn->kind >= TURN_REACHED)
            take_other_turn(tracker, turn);
        else if (G_UNLIKELY(tracker->options.reference_only))
            stacks_arrive_slowly(stacks);
        else
            stacks_arrive(stacks, &tracker->sites.accounts[turn->block]);
    }
    tracker->count = 0;
    tracker->events->len = 0;
    if (interval->ending != ENDED_BY_NOTHING && !timer->loose && !stacks->stopped) {
        stacks->summary->counts[COUNTED_TIME_MARKS]++;
        stacks->summary->widest =
            MAX(stacks->summary->widest, interval->next.time - timer->last.time);
    }
    timer_pass(timer, interval);
}

void tracker_flush(Tracker *tracker)
{
    Interval interval = timer_open_interval(&tracker->timer, tracker->trail.instructions);
    settle(tracker, &interval);
}

static void take_time(Tracker *tracker, const Event *event)
{
    Interval interval;
    if (timer_read(&tracker->timer, event, tracker->trail.instructions, &interval))
        settle(tracker, &interval);
}

static Turn *add_turn(Tracker *tracker, TurnKind kind, uint64_t offset, uint64_t address)
{
    Trail *trail = &tracker->trail;
    if (offset != trail->offset)
        trail->packet_start = trail->instructions;
    trail->offset = offset;
    tracker_reserve(tracker, 1);
    Turn *turn = &tracker->turns[tracker->count++];
    *turn = (Turn){.offset = offset,
                   .instructions = trail->instructions,
                   .address = address,
                   .instruction = trail->instructions - trail->packet_start,
                   .kind = kind};
    return turn;
}

/* The turn tells how the last range ended, and the next range will be a turn whatever it is. */
static void break_trail(Trail *trail, Turn *turn)
{
    turn->from = trail->end;
    turn->branch = trail->branch;
    trail->end = 0;
    trail->branch = TURN_JUMP;
    trail->symbol = NO_SYMBOL;
}

static void add_arrival(Tracker *tracker, uint64_t offset, uint64_t address, uint32_t symbol)
{
    Trail *trail = &tracker->trail;
    Turn *turn = add_turn(tracker, trail->branch, offset, address);
    turn->symbol = symbol;
    break_trail(trail, turn);
}

static Turn *add_event(Tracker *tracker, const Event *event)
{
    g_array_append_vals(tracker->events, event, 1);
    return add_turn(tracker, TURN_EVENT, event->offset, tracker->events->len - 1);
}

static bool is_watched(const Tracker *tracker, uint64_t first, uint64_t end)
{
    const GArray *watched = tracker->options.addresses;
    for (unsigned i = 0; watched && i < watched->len; i++) {
        const AddressRange *range = &g_array_index(watched, AddressRange, i);
        if (range->first < end && first < range->end)
            return true;
    }
    return false;
}

/* Adds the turns for single instructions of the range. Returns whether one is watched. */
static bool look_inside(Tracker *tracker, const Event *event)
{
    const Range *range = &event->range;
    const Position *probe = tracker->options.probe;
    bool watched = is_watched(tracker, range->start, range_end(range));
    if (!watched && (tracker->probed || event->offset < probe->offset))
        return false;
    CodeReader reader = code_reader(tracker->sites.setup->code, &tracker->sites.context);
    uint64_t address = range->start;
    for (unsigned i = 0; i < range->count; i++) {
        uint16_t first;
        bool narrow = range->isa == ISA_T32 && code_read_halfword(&reader, address, &first) &&
                      !t32_is_wide(first);
        uint64_t next = address + (narrow ? 2 : 4);
        Turn *turn = add_turn(tracker, TURN_WATCHED, event->offset, address);
        turn->instruction += i;
        turn->instructions += i;
        if (!tracker->probed &&
            position_compare((Position){turn->offset, turn->instruction}, *probe) >= 0) {
            turn->kind = TURN_PROBE;
            tracker->probed = true;
        } else if (!is_watched(tracker, address, next)) {
            tracker->count--;
        }
        address = next;
    }
    return watched;
}

/* The reference for tracker_fast.c. */
static void take_range(Tracker *tracker, const Event *event)
{
    Trail *trail = &tracker->trail;
    const Range *range = &event->range;
    Site *site = sites_find(&tracker->sites, range);
    if (trail->branch != TURN_JUMP || (site->symbol ^ trail->symbol) >> SYMBOL_SHIFT)
        add_arrival(tracker, event->offset, range->start, site->symbol);
    if (event->offset != trail->offset)
        trail->packet_start = trail->instructions;
    trail->offset = event->offset;
    if (tracker->sites.details[range->block].is_task_mark) {
        uint64_t table =
            functions_get(tracker->options.functions, site->symbol >> SYMBOL_SHIFT)->address;
        add_turn(tracker, TURN_TASK_MARK, event->offset, (range->start - table) / TASK_MARK_SIZE);
        site->shape = 0;
    }
    if (look_inside(tracker, event))
        site->shape = 0;
    if (event->flags & EVENT_UNCOMMITTED) {
        trail->packet_start -= range->count; /* it has a position, but is left out of totals */
    } else {
        trail->instructions += range->count;
        site->runs[event->flags & EVENT_TAKEN]++;
    }
    trail->end = range_end(range);
    trail->symbol = site->symbol;
    trail->branch = turn_after(event);
    if (event->flags & EVENT_TIMED)
        take_time(tracker, event);
}

/* The event says where execution had got to, which settles the branch before it. */
static void arrive_before(Tracker *tracker, const Event *event, uint64_t address)
{
    Turn *turn = add_turn(tracker, TURN_REACHED, event->offset, address);
    turn->symbol = sites_symbol(&tracker->sites, address);
    break_trail(&tracker->trail, turn);
}

static void take_sample(Tracker *tracker, const Event *event)
{
    if (event->flags & EVENT_NO_ADDRESS) {
        add_event(tracker, event);
        return;
    }
    add_event(tracker, event)->symbol = sites_symbol(&tracker->sites, event->pc_sample);
    if (is_watched(tracker, event->pc_sample, event->pc_sample + 1))
        add_turn(tracker, TURN_WATCHED, event->offset, event->pc_sample);
}

static void take_break(Tracker *tracker, const Event *event)
{
    if (event->type == EVENT_EXCEPTION && !(event->flags & EVENT_NO_ADDRESS))
        arrive_before(tracker, event, event->exception.return_address);
    if (event->type == EVENT_GAP && event->gap.reason == GAP_UNKNOWN_MEMORY)
        arrive_before(tracker, event, event->gap.detail);
    if (event->type == EVENT_CONTEXT)
        tracker->sites.context = event->context;
    break_trail(&tracker->trail, add_event(tracker, event));
    if (event->type == EVENT_CYCLES || event_loses_trace(event)) {
        tracker_flush(tracker);
        timer_loosen(&tracker->timer);
    }
}

/* Where each range has its own cycles, those that belong to none were spent outside the trace. */
static void take_cycles(Tracker *tracker, const Event *event)
{
    Stacks *stacks = &tracker->stacks;
    const Timer *timer = &tracker->timer;
    Interval interval;
    if (!timer_read(&tracker->timer, event, tracker->trail.instructions, &interval))
        return;
    bool is_untraced = tracker->times_ranges && !timer->loose;
    if (is_untraced)
        tracker_flush(tracker);
    if (is_untraced && stacks->stack && !stacks->stopped) {
        int64_t untraced = MAX(interval.next.time - timer->floor, 0);
        stacks->stack->away.time += untraced;
        stacks->summary->counts[COUNTED_UNTRACED_TIME] += untraced;
        tracker->timer.loose = true; /* so that it counts as no wait between two marks */
    }
    settle(tracker, &interval);
}

/* Timestamps that start again show a reset, even if the trace has no exception for it. */
static void take_timestamp(Tracker *tracker, const Event *event)
{
    if (!(event->flags & EVENT_UNSYNCED) && event->timestamp < tracker->timer.timestamp / 2)
        break_trail(&tracker->trail, add_turn(tracker, TURN_NEW_SPAN, event->offset, 0));
    take_time(tracker, event);
}

static void take_event(Tracker *tracker, const Event *event)
{
    if (event->flags & EVENT_UNCOMMITTED)
        add_turn(tracker, TURN_UNCOMMITTED, event->offset, 0);
    switch (event->type) {
    case EVENT_RANGE:
        take_range(tracker, event);
        break;
    case EVENT_CYCLES:
        if (event->flags & EVENT_TIMED)
            take_cycles(tracker, event);
        else if (tracker->timer.clock.source == CLOCK_CYCLES && !tracker->timer.loose)
            take_break(tracker, event);
        break;
    case EVENT_TIMESTAMP:
        take_timestamp(tracker, event);
        break;
    case EVENT_LOCAL_TIMESTAMP:
        take_time(tracker, event);
        break;
    case EVENT_EXCEPTION:
    case EVENT_EXCEPTION_RETURN:
    case EVENT_CONTEXT:
    case EVENT_TRACE_ON:
    case EVENT_WARNING:
    case EVENT_GAP:
        take_break(tracker, event);
        break;
    case EVENT_PC_SAMPLE:
        take_sample(tracker, event);
        break;
    case EVENT_STIMULUS:
    case EVENT_EXCEPTION_TRACE:
    case EVENT_DATA:
    case EVENT_TRIGGER:
        add_event(tracker, event);
        break;
    default:
        break;
    }
}

static void take_events(Tracker *tracker, const Event *events, size_t count)
{
    const Event *end = events + count;
    bool is_plain = !tracker->options.reference_only &&
                    (tracker->probed || (count && end[-1].offset < tracker->options.probe->offset));
    for (const Event *event = events; event < end; event++) {
        if (is_plain && event->type == EVENT_RANGE)
            event = event->flags & EVENT_TIMED ? tracker_take_timed_ranges(tracker, event, end)
                                               : tracker_take_ranges(tracker, event, end);
        if (event == end)
            break;
        take_event(tracker, event);
    }
}

void tracker_take(Tracker *tracker, const Event *events, size_t count)
{
    while (count && events[count - 1].offset >= tracker->next_glance) {
        size_t before = 0;
        while (events[before].offset < tracker->next_glance)
            before++;
        take_events(tracker, events, before);
        events += before;
        count -= before;
        add_turn(tracker, TURN_GLANCE, events->offset, 0);
        tracker->next_glance = (events->offset | (CELL_SIZE - 1)) + 1;
    }
    take_events(tracker, events, count);
    if (!timer_looks_ahead(&tracker->timer) || tracker->count > WAITING_LIMIT)
        tracker_flush(tracker);
    if (tracker->trail.instructions - tracker->drained_at > DRAIN_INTERVAL) {
        tracker->drained_at = tracker->trail.instructions;
        sites_drain(&tracker->sites);
    }
}

void tracker_enter(Tracker *tracker, const Setup *setup, const Context *context, const Clock *clock,
                   bool is_new)
{
    Stacks *stacks = &tracker->stacks;
    if (!tracker->sites.setup)
        tracker->timer.clock = *clock;
    if (is_new) {
        break_trail(&tracker->trail, add_turn(tracker, TURN_NEW_SPAN, setup->begin, 0));
        tracker_flush(tracker);
        timer_loosen(&tracker->timer);
    }
    tracker->timer.clock = *clock;
    tracker->timer.times_elements = setup_traces_instructions(setup);
    tracker->times_ranges =
        setup->unit.protocol &&
        g_strv_contains((const char *[]){"etmv3", "ptm", NULL}, setup->unit.protocol->name);
    stacks->code = setup->code;
    stacks->has_levels = setup->unit.protocol && unit_profile(&setup->unit) != PROFILE_M;

    /* A checkpoint knows what a sync does not restore. */
    if (!stacks->stack)
        stacks->context = *context;
    sites_enter(&tracker->sites, setup, context);
}

void tracker_mark(Tracker *tracker, uint64_t offset, bool is_end)
{
    if (is_end)
        add_turn(tracker, TURN_LAST_LINES, offset, 0);
    break_trail(&tracker->trail, add_turn(tracker, TURN_MARK, offset, 0));
    if (tracker->sites.coverage && offset % MAX(tracker->options.coverage_step, 1) == 0) {
        sites_drain(&tracker->sites);
        g_queue_push_tail(&tracker->coverages, tracker->sites.coverage);
        tracker->sites.coverage = coverage_new();
    } else {
        g_queue_push_tail(&tracker->coverages, NULL);
    }
    if (!timer_looks_ahead(&tracker->timer))
        tracker_flush(tracker);
}

bool tracker_is_done(const Tracker *tracker)
{
    return tracker->stacks.stopped;
}

void tracker_close_books(Tracker *tracker)
{
    Stacks *stacks = &tracker->stacks;
    stacks_close_books(stacks);
    summary_note_clock(stacks->wanted, stacks->clock->source, stacks->clock->unit);
}

void tracker_set_summary(Tracker *tracker, Summary *summary, FunctionId only_task)
{
    tracker->stacks.wanted = summary;
    tracker->stacks.chosen_task = only_task;
    stacks_choose_summary(&tracker->stacks);
    sketch_into(tracker, summary);
}

void tracker_set_listener(Tracker *tracker, Listener listener, void *context)
{
    tracker->stacks.listener = listener;
    tracker->stacks.listener_context = context;
    tracker->stacks.tells_calls = true;
}

void tracker_tell(Tracker *tracker, HappeningKind kind)
{
    stacks_tell(&tracker->stacks, (Happening){.kind = kind});
}

GBytes *tracker_save(const Tracker *tracker)
{
    GString *bytes = g_string_new(NULL);
    instant_pack(tracker->stacks.instant, bytes);
    pack(bytes, tracker->stacks.turn->instructions);
    timer_pack(&tracker->timer, bytes);
    stacks_pack(&tracker->stacks, bytes);
    return g_string_free_to_bytes(bytes);
}

int64_t tracker_state_time(GBytes *state)
{
    Unpacker from = unpacker(state);
    return instant_unpack(&from).time;
}
