/* A Tracker's state, for its plain path and its fast ones.
 * Threads: that of the Tracker. */
#pragma once

#include "analysis/stacks/sites.h"
#include "analysis/stacks/stacks.h"
#include "analysis/stacks/timer.h"
#include "analysis/stacks/tracker.h"

#define NO_SYMBOL UINT32_MAX

/* What the first stage remembers of the ranges so far. */
typedef struct Trail {
    uint64_t instructions;
    uint64_t offset;
    uint64_t packet_start; /* the instructions before that packet */
    uint64_t end;
    uint32_t symbol;
    uint32_t branch; /* a TurnKind */
} Trail;

struct Tracker {
    TrackerOptions options;
    Trail trail;
    Sites sites;
    uint64_t drained_at;
    uint64_t next_glance;
    bool probed;
    bool times_ranges;

    Turn *turns;
    size_t count;
    size_t capacity;
    GArray *events;   /* of the turns that wait */
    GQueue coverages; /* of the marks that wait */

    Timer timer;
    Stacks stacks;
};

static inline void tracker_reserve(Tracker *tracker, size_t more)
{
    if (tracker->count + more <= tracker->capacity)
        return;
    tracker->capacity = 2 * (tracker->count + more);
    tracker->turns = g_renew(Turn, tracker->turns, tracker->capacity);
}

static inline TurnKind turn_after(const Event *range)
{
    const unsigned kinds = TURN_CALL << 2 * BRANCH_CALL | TURN_RETURN << 2 * BRANCH_RETURN |
                           TURN_EXCEPTION_RETURN << 2 * BRANCH_EXCEPTION_RETURN;
    return kinds >> 2 * range->range.branch & 3 * (range->flags & EVENT_TAKEN);
}

/* Each takes ranges that are committed and known to their sites, and returns the first event that
 * it leaves. The first takes those with no time; the second, those with cycles that make no turn.
 */
const Event *tracker_take_ranges(Tracker *tracker, const Event *event, const Event *end);
const Event *tracker_take_timed_ranges(Tracker *tracker, const Event *event, const Event *end);
