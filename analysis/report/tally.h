/* Counts one stream's events, and says what they reveal about its description.
 * Threads: one at a time for each Tally. */
#pragma once

#include "analysis/segment.h"
#include "base/json.h"

typedef struct Tally {
    uint64_t instructions;
    uint64_t cycles;
    bool cycles_missing; /* time passed that the total lacks */
    uint64_t events[EVENT_TYPE_COUNT];
    uint64_t gaps[GAP_REASON_COUNT];
    Event first_warning;
    uint64_t first_unknown_address;
} Tally;

/* Uncommitted events are left out. */
void tally_add(Tally *tally, const Event *events, size_t count);
void tally_merge(Tally *total, const Tally *part);
json_t *tally_json(const Tally *tally);

/* Adds a line of text to the array for each thing that the user should know. */
void tally_diagnose(const Tally *tally, const Setup *setup, const SegmentOutcome *outcome,
                    GPtrArray *diagnoses);
