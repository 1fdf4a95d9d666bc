/* Holds one stream's happenings to one rule.
 * Threads: that of the Inspection that it belongs to. */
#pragma once

#include "analysis/rules/findings.h"
#include "analysis/trail.h"

typedef struct Monitor {
    const Rule *rule;
    Findings findings;
    unsigned violations_kept;
    uint64_t spacing; /* a violation so few bytes after one that is kept is only counted */

    GArray *cases;    /* the calls or waits that are open */
    bool has_begun;   /* the wait for a first occurrence has; or a forbidden one has come */
    bool has_ended;   /* the stream has, so the frames that are cut now raise no doubt */
    int64_t deadline; /* no case is overdue until instant_earliest() has passed it */
    Instant last_instant;

    /* These hold for one course. */
    const StreamInfo *stream;
    const Functions *functions;
    GArray *subject; /* of FunctionId, like the next; each may be NULL */
    GArray *other;
    AddressRange address;
    bool needs_code;        /* it is not about interrupts alone */
    bool other_is_single;   /* a Cortex-M's interrupt, of which only one call can be open */
    uint64_t stray_returns; /* those of the stacks, when it last heard */
    int64_t limit;          /* in the clock's unit */
    int64_t first_limit;
} Monitor;

/* The rule must outlive it. */
void monitor_init(Monitor *monitor, const Rule *rule, unsigned violations_kept);
void monitor_clear(Monitor *monitor);

/* Before each course. Returns whether the course can tell it anything. */
bool monitor_prepare(Monitor *monitor, Analysis *analysis, const Leg *leg);

/* It may be spared the ENTER and LEAVE of other functions, until its deadline has passed. */
void monitor_hear(Monitor *monitor, const Happening *happening);

/* Forgets what is open, since what follows does not go on from it. */
void monitor_break(Monitor *monitor);

/* No more trace follows. */
void monitor_conclude(Monitor *monitor);

/* It is after the deadline of a monitor that wants every happening, whatever its bounds. */
static inline int64_t instant_earliest(Instant instant)
{
    return instant.earlier == SLACK_UNKNOWN ? INT64_MIN + 1 : instant.time - instant.earlier;
}
