/* Holds the streams of one trace to some rules, over a range or as they grow.
 * Threads: one at a time for each Inspection and the Analysis that it is given. */
#pragma once

#include "analysis/rules/findings.h"
#include "analysis/trail.h"

typedef struct Inspection Inspection;

/* The rules must outlive it. For each rule and stream, it keeps that many violations. */
Inspection *inspection_new(const GPtrArray *rules, unsigned violations_kept);
void inspection_free(Inspection *inspection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inspection, inspection_free)

/* A stream that is new to it starts at the offset. */
Trail *inspection_trail(Inspection *inspection, const StreamInfo *stream, uint64_t offset);

/* Goes on up to the offset. If it spreads, the violations kept are not just the first. */
bool inspection_advance(Inspection *inspection, Analysis *analysis, const StreamInfo *stream,
                        uint64_t to, bool spreads, GError **error);

/* No more of the stream follows. If it is cut short, every rule is in doubt. */
void inspection_conclude(Inspection *inspection, const StreamInfo *stream, bool is_cut_short);

/* Before their analysis is closed, if the inspection is to go on. They are still counted. */
void inspection_drop_violations(Inspection *inspection);

typedef enum RuleVerdict {
    VERDICT_PASS,
    VERDICT_UNKNOWN,
    VERDICT_FAIL,
    VERDICT_COUNT,
} RuleVerdict;

typedef struct Testimony {
    const StreamInfo *stream;
    const Findings *findings;
} Testimony;

/* What all streams together say of one rule. It lasts until the inspection goes on. */
typedef struct Ruling {
    RuleVerdict verdict;
    GArray *testimonies; /* from the streams that count for it */
    uint64_t cases;
    uint64_t doubts;
    uint64_t violations; /* 0 if another core may have done what was missed */
    bool spans_cores;    /* and that leaves it in doubt */
} Ruling;

Ruling inspection_ruling(const Inspection *inspection, unsigned rule);
void ruling_clear(Ruling *ruling);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ruling, ruling_clear)

/* Why it is in doubt, the gravest first: each has a "reason", and may have a count and position. */
json_t *ruling_doubts_json(const Ruling *ruling, const Rule *rule);

const char *rule_verdict_name(RuleVerdict verdict);
