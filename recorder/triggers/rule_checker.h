/* Holds a capture to a watchlist's rules as it grows, and turns violations into sightings.
 * Threads: one at a time for each RuleChecker; the watcher's. */
#pragma once

#include "analysis/rules/inspection.h"
#include "recorder/triggers/cause_finder.h"

/* It starts as zeros. */
typedef struct RuleChecker {
    Inspection *inspection;
    uint64_t in_doubt; /* a bit for each rule of which that has been logged */
    bool is_behind;    /* a next round would get further at once */
    uint64_t violations;
    uint64_t doubts;
    uint64_t doubts_counted[RULE_LIMIT]; /* of this inspection */
} RuleChecker;

/* Its next round starts afresh from the places, with any watchlist. The totals stay. */
void rule_checker_forget(RuleChecker *checker);

/* Looks at some more of each stream, moves the places on, and adds to the round. */
bool rule_checker_advance(RuleChecker *checker, const Timeline *timeline, json_t *places,
                          Round *round, GError **error);
