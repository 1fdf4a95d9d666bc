/* Follows one stream a leg at a time. Each leg may belong to another analysis.
 * Threads: one at a time for each Trail and the Analysis of its leg. */
#pragma once

#include "analysis/analysis.h"

/* It starts as zeros, but for its offsets. */
typedef struct Trail {
    uint64_t offset;   /* of the first byte that it has not followed */
    bool is_passed;    /* deleted trace lies just before it */
    GBytes *state;     /* NULL if the next leg does not go on from the last */
    char *description; /* which the state holds for */

    /* Of a growing stream. */
    uint64_t known_end;
    uint64_t earlier_end;
    int64_t grew_us;
} Trail;

void trail_clear(Trail *trail);

/* Moves the offset past deleted trace, and in a growing stream well away from retention. */
bool trace_pass_deleted(Trace *trace, const StreamInfo *stream, uint64_t *offset, GError **error);

/*
 * For a stream that is being recorded: how far this round's legs may go. The last events before a
 * growing end have no mark of time after them yet, so they wait until more has come.
 */
bool trail_keep_up(Trail *trail, Trace *trace, const StreamInfo *stream, uint64_t *horizon,
                   GError **error);

/* Whether a next round would get further at once. */
bool trail_is_behind(const Trail *trail);

/* A stretch that has one setup. */
typedef struct Leg {
    Stretch stretch;
    const Setup *setup;
    const Clock *clock;
} Leg;

/* The next leg, which ends at the limit or before. */
bool trail_plan(Trail *trail, Analysis *analysis, const StreamInfo *stream, uint64_t limit,
                Leg *leg, GError **error);

/* Each moves to the leg's end. The course has its stretch, and no states. */
bool trail_follow(Trail *trail, Analysis *analysis, Course course, GError **error);
void trail_skip(Trail *trail, const Leg *leg);
