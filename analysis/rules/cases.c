#include "analysis/rules/cases.h"

enum {
    CASE_LIMIT = 4096,
};

static int64_t limit_of(const Monitor *monitor, const Case *open)
{
    return open->is_first ? monitor->first_limit : monitor->limit;
}

static int64_t deadline_of(const Monitor *monitor, const Case *open)
{
    if (!monitor->rule->limit.amount || open->is_reported || open->is_inferred)
        return NO_DEADLINE;
    return open->proven.later == SLACK_UNKNOWN
               ? EVERY_HAPPENING
               : open->proven.time + open->proven.later + limit_of(monitor, open);
}

void cases_open(Monitor *monitor, Case open)
{
    if (monitor->cases->len == CASE_LIMIT) {
        findings_doubt(&monitor->findings, DOUBT_TOO_MANY, open.position,
                       "over %d calls are open at once; check a shorter range", CASE_LIMIT);
        monitor_break(monitor);
    }
    open.proven = open.start;
    g_array_append_val(monitor->cases, open);
    monitor->deadline = MIN(monitor->deadline, deadline_of(monitor, &open));
}

void cases_violate(Monitor *monitor, const Happening *happening, const Case *open)
{
    GArray *kept = monitor->findings.violations;
    Violation *last = kept->len ? &g_array_index(kept, Violation, kept->len - 1) : NULL;
    uint64_t offset = happening->position.offset;
    monitor->findings.violation_count++;
    if (last && (kept->len >= monitor->violations_kept ||
                 offset < last->position.offset + monitor->spacing)) {
        last->count++;
        last->last_offset = offset;
        return;
    }
    Violation violation = {
        happening->position,
        happening->instant,
        backtrace_of(monitor->stream, happening),
        open->is_of_other,
        open->is_first,
        {open->position, .duration = time_at_least(open->proven, happening->instant)},
        1,
        offset};
    g_array_append_val(kept, violation);
}

void cases_report_if_overdue(Monitor *monitor, const Happening *happening, Case *open)
{
    if (open->is_reported || open->is_inferred ||
        time_at_least(open->proven, happening->instant) <= limit_of(monitor, open))
        return;
    open->is_reported = true;
    monitor->findings.cases++;
    cases_violate(monitor, happening, open);
}

void cases_find_overdue(Monitor *monitor, const Happening *happening)
{
    bool waits = monitor->rule->kind == RULE_RECURS && !monitor->has_begun;
    monitor->deadline = waits ? EVERY_HAPPENING : NO_DEADLINE;
    for (unsigned i = 0; monitor->rule->limit.amount && i < monitor->cases->len; i++) {
        Case *open = case_at(monitor, i);
        if (open->proven.later == SLACK_UNKNOWN)
            open->proven = happening->instant;
        cases_report_if_overdue(monitor, happening, open);
        monitor->deadline = MIN(monitor->deadline, deadline_of(monitor, open));
    }
}

/* Tells how long it took in the end. */
static void note_lapse(Monitor *monitor, const Case *open, Instant end, bool has_ended)
{
    Findings *findings = &monitor->findings;
    int64_t least = time_at_least(open->proven, end);
    Lapse lapse = {open->position, has_ended ? end.time - open->start.time : least,
                   time_at_most(open->start, end) != least, has_ended};
    if (has_ended && !open->is_first && lapse.duration > findings->longest.duration)
        findings->longest = lapse;
    for (unsigned i = 0; open->is_reported && i < findings->violations->len; i++) {
        Lapse *reported = &g_array_index(findings->violations, Violation, i).lapse;
        if (position_compare(reported->since, open->position) == 0 &&
            (has_ended || least > reported->duration))
            *reported = lapse;
    }
}

static void doubt_if_maybe_late(Monitor *monitor, const Case *open, Instant end)
{
    Findings *findings = &monitor->findings;
    int64_t most = time_at_most(open->start, end);
    if (open->is_reported || most <= limit_of(monitor, open))
        return;
    if (findings->doubts[DOUBT_COARSE].count)
        findings_doubt(findings, DOUBT_COARSE, open->position, "%s", ""); /* only counted */
    else if (most == INT64_MAX)
        findings_doubt(findings, DOUBT_COARSE, open->position,
                       "a case has no mark of time near it; turn cycle counts on, or leave it out "
                       "with --from or --to");
    else
        findings_doubt(findings, DOUBT_COARSE, open->position,
                       "the limit is finer than the trace's times, by which a case took from %s to "
                       "%s; turn cycle counts on, or make them more frequent",
                       duration_text(time_at_least(open->start, end), findings->unit).text,
                       duration_text(most, findings->unit).text);
}

void cases_doubt_unseen(Monitor *monitor, Position position)
{
    if (!monitor->findings.doubts[DOUBT_GAP].count)
        findings_doubt(&monitor->findings, DOUBT_UNSEEN, position,
                       "the start or end of a call was not seen; leave it out with --from or --to");
}

void cases_close_timed(Monitor *monitor, unsigned index, Instant end)
{
    const Case *open = case_at(monitor, index);
    monitor->findings.cases += !open->is_reported && !open->is_first && !open->is_cut;
    if (!open->is_inferred)
        note_lapse(monitor, open, end, !open->is_cut);
    if (!open->is_cut)
        doubt_if_maybe_late(monitor, open, end);
    else if (!open->is_reported)
        cases_doubt_unseen(monitor, open->position);
    g_array_remove_index(monitor->cases, index);
}

int cases_find_task(const Monitor *monitor, uint64_t task)
{
    int index = (int)monitor->cases->len - 1;
    while (index >= 0 && case_at(monitor, index)->task != task)
        index--;
    return index;
}

int cases_find_call(const Monitor *monitor, const Frame *frame)
{
    int index = (int)monitor->cases->len - 1;
    while (index >= 0 && position_compare(case_at(monitor, index)->position, frame_position(frame)))
        index--;
    return index;
}

void cases_note_open_lapses(Monitor *monitor, Instant now)
{
    for (unsigned i = 0; monitor->rule->limit.amount && i < monitor->cases->len; i++)
        if (!case_at(monitor, i)->is_inferred)
            note_lapse(monitor, case_at(monitor, i), now, false);
}

/* Nothing marks the time after the end, so there the estimate must do. */
void monitor_conclude(Monitor *monitor)
{
    Instant end = monitor->last_instant;
    end.later = end.later == SLACK_UNKNOWN ? 0 : end.later;
    for (unsigned i = 0; monitor->rule->limit.amount && i < monitor->cases->len; i++) {
        const Case *open = case_at(monitor, i);
        if (!open->is_cut)
            doubt_if_maybe_late(monitor, open, end);
        else if (!open->is_reported)
            cases_doubt_unseen(monitor, open->position);
    }
    monitor_break(monitor);
}
