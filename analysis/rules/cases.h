/* A monitor's open calls and waits: their deadlines, and the findings that they end in.
 * Threads: that of the Inspection that it belongs to. */
#pragma once

#include "analysis/rules/monitor.h"

#define EVERY_HAPPENING INT64_MIN
#define NO_DEADLINE INT64_MAX

/* A call that has not returned, a wait for one, or the last of two that alternate. */
typedef struct Case {
    Position position;
    Instant start;
    Instant proven; /* the start, or else the first time after it that has an upper bound */
    uint64_t task;
    bool is_of_other;
    bool is_first;
    bool is_cut;      /* its true start or end was not seen */
    bool is_inferred; /* it may have ended unseen */
    bool is_reported;
} Case;

static inline Case *case_at(const Monitor *monitor, unsigned index)
{
    return &g_array_index(monitor->cases, Case, index);
}

void cases_open(Monitor *monitor, Case open);
void cases_violate(Monitor *monitor, const Happening *happening, const Case *open);

/* A violation is reported where it becomes certain, so even a call that never returns is one. */
void cases_report_if_overdue(Monitor *monitor, const Happening *happening, Case *open);

void cases_find_overdue(Monitor *monitor, const Happening *happening);

/* A gap explains any number of these. */
void cases_doubt_unseen(Monitor *monitor, Position position);

void cases_close_timed(Monitor *monitor, unsigned index, Instant end);
void cases_note_open_lapses(Monitor *monitor, Instant now);

/* These give the index, or -1. */
int cases_find_task(const Monitor *monitor, uint64_t task);
int cases_find_call(const Monitor *monitor, const Frame *frame);
