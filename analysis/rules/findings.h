/* What one stream has shown of one rule so far.
 * Threads: one at a time for each Findings. */
#pragma once

#include "analysis/rules/rule.h"
#include "analysis/stacks/backtrace.h"
#include "analysis/subject.h"

/* Why a rule may have been broken unseen, the gravest first. */
typedef enum DoubtKind {
    DOUBT_NAME,     /* a name is not known */
    DOUBT_BLIND,    /* the trace does not show such things */
    DOUBT_UNIT,     /* its times are not in the limit's unit */
    DOUBT_UNREAD,   /* a part was not decoded */
    DOUBT_GAP,      /* a gap, a pause, or a contradiction of the code */
    DOUBT_COARSE,   /* a time may lie on either side of the limit */
    DOUBT_UNSEEN,   /* a call began or ended unseen */
    DOUBT_TOO_MANY, /* calls are open at once */
    DOUBT_KIND_COUNT,
} DoubtKind;

typedef struct Doubt {
    uint64_t count;
    Position position; /* of the first, like the reason */
    char *reason;
} Doubt;

/* From one place to a later one. */
typedef struct Lapse {
    Position since;
    int64_t duration;
    bool is_estimate;
    bool has_ended; /* if not, it lasted at least that long */
} Lapse;

TimeText lapse_text(const Lapse *lapse, TimeUnit unit);

typedef struct Violation {
    Position position; /* where it became certain */
    Instant instant;
    Backtrace *stack;
    bool is_of_other; /* the second subject came twice, not the first */
    bool is_first;    /* what should recur has not come at all yet */
    Lapse lapse;      /* since the call that it goes back to */

    /* Itself, and the later ones that were not kept. */
    uint64_t count;
    uint64_t last_offset;
} Violation;

typedef struct Findings {
    bool sees_code; /* it is instruction trace */
    bool has_run;   /* one of the subjects */
    TimeUnit unit;
    uint64_t cases; /* in which the rule could have been broken */
    uint64_t violation_count;
    GArray *violations; /* some of them. They last no longer than their analysis */
    Lapse longest;
    uint64_t doubt_count;
    Doubt doubts[DOUBT_KIND_COUNT];
} Findings;

void findings_init(Findings *findings);
void findings_clear(Findings *findings);

/* The reason is "cause; remedy". */
void findings_doubt(Findings *findings, DoubtKind kind, Position position, const char *reason, ...)
    G_GNUC_PRINTF(4, 5);

/* As docs/reference/rules.md gives it. */
json_t *violation_json(const Violation *violation, const Rule *rule, TimeUnit unit,
                       Analysis *analysis, const StreamInfo *stream);
