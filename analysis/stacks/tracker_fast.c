/* The tracker's fast paths, which take many ranges at a time. */
#include "analysis/stacks/tracker_private.h"

enum {
    GROUP_SIZE = 64,
};

/* A group of plain ranges. Each mask has a bit for each, the first one's the highest. */
typedef struct Group {
    const Event *events;
    unsigned count;
    uint64_t turns;
    uint64_t packet_starts;
    uint32_t before[GROUP_SIZE + 1]; /* the group's instructions before each */
} Group;

/* No address that it stores to depends on a site, so the ranges overlap in the processor. */
static __attribute__((noinline)) void count_group(const Sites *known, const Trail *trail,
                                                  Group *group)
{
    Site *sites = known->sites;
    uint32_t site_count = known->size;
    uint32_t last = trail->branch == TURN_JUMP ? trail->symbol >> SYMBOL_SHIFT : NO_SYMBOL;
    uint64_t offset = trail->offset;
    uint64_t turns = 0;
    uint64_t packet_starts = 0;
    uint32_t instructions = 0;
    uint32_t *before = group->before;
    for (const Event *event = group->events, *end = event + group->count; event < end; event++) {
        uint16_t type_and_flags;
        memcpy(&type_and_flags, &event->type, sizeof type_and_flags);
        if (G_UNLIKELY(type_and_flags & ~(EVENT_TAKEN << 8) || event->range.block >= site_count))
            break;
        Site *site = &sites[event->range.block];
        uint32_t symbol = site->symbol;
        unsigned taken = type_and_flags >> 8;
        if (G_UNLIKELY(site->shape != range_shape(&event->range)))
            break;
        turns = 2 * turns + (symbol >> SYMBOL_SHIFT != last);
        last = symbol >> SYMBOL_SHIFT | (symbol & taken) << 31;
        packet_starts = 2 * packet_starts + (event->offset != offset);
        offset = event->offset;
        *before++ = instructions;
        instructions += event->range.count;
        site->runs[taken]++;
    }
    *before = instructions;
    group->count = before - group->before;
    group->turns = turns;
    group->packet_starts = packet_starts;
}

/* The instructions before the packet of the group's range at that bit. */
static inline uint64_t packet_start(const Trail *trail, const Group *group, unsigned bit)
{
    uint64_t starts = group->packet_starts >> bit;
    unsigned first = group->count - 1 - bit - (starts ? __builtin_ctzll(starts) : 0);
    return starts ? trail->instructions + group->before[first] : trail->packet_start;
}

static void take_group(Tracker *tracker, const Group *group)
{
    Trail *trail = &tracker->trail;
    const Site *sites = tracker->sites.sites;
    tracker->count += __builtin_popcountll(group->turns);
    Turn *turn = tracker->turns + tracker->count;
    for (uint64_t turns = group->turns; turns; turns &= turns - 1) {
        unsigned bit = __builtin_ctzll(turns);
        unsigned at = group->count - 1 - bit;
        const Event *event = &group->events[at];
        uint64_t instructions = trail->instructions + group->before[at];
        uint32_t block = at ? event[-1].range.block : 0;
        uint16_t account = tracker->sites.accounts[block];
        __builtin_prefetch(&tracker->stacks.ledger.accounts[account]);
        *--turn = (Turn){event->offset,
                         instructions,
                         event->range.start,
                         at ? range_end(&event[-1].range) : trail->end,
                         instructions - packet_start(trail, group, bit),
                         sites[event->range.block].symbol,
                         at ? turn_after(event - 1) : trail->branch,
                         TURN_JUMP,
                         account,
                         block};
    }
    const Event *last = &group->events[group->count - 1];
    *trail = (Trail){trail->instructions + group->before[group->count],
                     last->offset,
                     packet_start(trail, group, 0),
                     range_end(&last->range),
                     sites[last->range.block].symbol,
                     turn_after(last)};
}

const Event *tracker_take_ranges(Tracker *tracker, const Event *event, const Event *end)
{
    tracker_reserve(tracker, end - event);
    Group group;
    do {
        group.events = event;
        group.count = MIN(end - event, GROUP_SIZE);
        count_group(&tracker->sites, &tracker->trail, &group);
        if (group.count)
            take_group(tracker, &group);
        event += group.count;
    } while (group.count == GROUP_SIZE);
    return event;
}

const Event *tracker_take_timed_ranges(Tracker *tracker, const Event *event, const Event *end)
{
    Trail *trail = &tracker->trail;
    if (tracker->count || trail->branch != TURN_JUMP || tracker->stacks.stopped ||
        !timer_can_stride(&tracker->timer, trail->instructions))
        return event;
    const Event *first = event;
    Site *sites = tracker->sites.sites;
    const uint32_t site_count = tracker->sites.size;
    const uint32_t function = trail->symbol >> SYMBOL_SHIFT;
    Stride stride = timer_stride(&tracker->timer);
    uint64_t instructions = trail->instructions;
    int64_t widest = 0;
    while (event < end && event->type == EVENT_RANGE &&
           (event->flags & ~EVENT_TAKEN) == EVENT_TIMED && event->range.block < site_count) {
        Site *site = &sites[event->range.block];
        unsigned taken = event->flags & EVENT_TAKEN;
        if (site->shape != range_shape(&event->range) || site->symbol >> SYMBOL_SHIFT != function)
            break;
        site->runs[taken]++;
        instructions += event->range.count;
        stride_step(&stride, &tracker->timer, event++);
        widest = MAX(widest, stride.width);
        if (site->symbol & taken & SYMBOL_CALLS_OR_RETURNS)
            break;
    }
    if (event == first)
        return event;
    const Event *last = event - 1;
    uint64_t start = instructions;
    const Event *sibling = event;
    while (sibling > first && sibling[-1].offset == last->offset)
        start -= (--sibling)->range.count;
    if (sibling == first && last->offset == trail->offset)
        start = trail->packet_start;
    *trail = (Trail){instructions,
                     last->offset,
                     start,
                     range_end(&last->range),
                     sites[last->range.block].symbol,
                     turn_after(last)};
    Summary *summary = tracker->stacks.summary;
    summary->counts[COUNTED_TIME_MARKS] += event - first;
    summary->widest = MAX(summary->widest, widest);
    timer_pass_stride(&tracker->timer, &stride, instructions);
    return event;
}
