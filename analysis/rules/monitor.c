#include "analysis/rules/monitor.h"

#include <math.h>

#include "analysis/rules/cases.h"
#include "decode/target/place.h"

void monitor_init(Monitor *monitor, const Rule *rule, unsigned violations_kept)
{
    *monitor =
        (Monitor){rule, .violations_kept = violations_kept,
                  .cases = g_array_new(false, false, sizeof(Case)), .deadline = EVERY_HAPPENING};
    findings_init(&monitor->findings);
}

static void forget_subjects(Monitor *monitor)
{
    g_clear_pointer(&monitor->subject, g_array_unref);
    g_clear_pointer(&monitor->other, g_array_unref);
}

void monitor_clear(Monitor *monitor)
{
    forget_subjects(monitor);
    g_array_unref(monitor->cases);
    findings_clear(&monitor->findings);
}

void monitor_break(Monitor *monitor)
{
    g_array_set_size(monitor->cases, 0);
    monitor->has_begun = false;
    monitor->deadline = EVERY_HAPPENING;
}

static bool find_subjects(Monitor *monitor, Analysis *analysis, const Setup *setup, GError **error)
{
    const Rule *rule = monitor->rule;
    forget_subjects(monitor);
    if (rule->subject)
        return (monitor->subject = subject_select(analysis, rule->subject, error)) &&
               (!rule->other || (monitor->other = subject_select(analysis, rule->other, error)));
    Place place;
    if (!place_parse("never-reaches", rule->other, setup->target, &place, error))
        return false;
    bool is_range = strstr(rule->other, "..") != NULL;
    monitor->address = (AddressRange){place.address, place.address + (is_range ? place.size : 1)};
    return true;
}

static bool convert_limit(TimeLimit limit, const Leg *leg, int64_t *converted)
{
    uint64_t cpu_hz = leg->setup->target->cpu_hz;
    bool is_scaled = limit.unit == UNIT_CYCLES && leg->clock->unit == UNIT_NANOSECONDS && cpu_hz;
    double amount = (double)limit.amount * (is_scaled ? 1e9 / (double)cpu_hz : 1);
    *converted = (int64_t)ceil(MIN(amount, (double)TIME_LIMIT));
    return is_scaled || limit.unit == leg->clock->unit;
}

static const char *unit_problem(const Clock *clock)
{
    switch (clock->unit) {
    case UNIT_NANOSECONDS:
        return "the limit is in cycles of an unknown rate; give --cpu-hz, or the limit as a time";
    case UNIT_CYCLES:
        return "the trace counts cycles of an unknown rate; give --cpu-hz, or the limit in cycles";
    case UNIT_TICKS:
        return "the trace has timestamps of an unknown rate; give --timestamp-hz";
    default:
        return "the trace has no times; turn timestamps or cycle counts on";
    }
}

bool monitor_prepare(Monitor *monitor, Analysis *analysis, const Leg *leg)
{
    const Rule *rule = monitor->rule;
    Findings *findings = &monitor->findings;
    Position position = {leg->stretch.from, 0};
    g_autoptr(GError) problem = NULL;
    monitor->stream = leg->stretch.stream;
    monitor->functions = analysis->functions;
    findings->sees_code = setup_traces_instructions(leg->setup);
    if (!find_subjects(monitor, analysis, leg->setup, &problem)) {
        findings_doubt(findings, DOUBT_NAME, position, "%s", problem->message);
        monitor_break(monitor);
        return false;
    }
    monitor->needs_code =
        !rule->subject || selection_is_code(analysis->functions, monitor->subject) ||
        (monitor->other && selection_is_code(analysis->functions, monitor->other));
    monitor->other_is_single =
        monitor->other && !selection_is_code(analysis->functions, monitor->other) &&
        (!findings->sees_code || unit_profile(&leg->setup->unit) == PROFILE_M);
    if (!rule->subject && !findings->sees_code) {
        findings_doubt(findings, DOUBT_BLIND, position,
                       "software trace shows only samples of the code; record instruction trace");
        return true; /* a sample can still prove that the address was reached */
    }
    const GArray *selections[] = {monitor->subject, monitor->other};
    for (size_t i = 0; i < G_N_ELEMENTS(selections) && selections[i]; i++) {
        if (!selection_is_shown(analysis->functions, selections[i], leg->setup, &problem)) {
            findings_doubt(findings, DOUBT_BLIND, position, "%s", problem->message);
            return false;
        }
    }
    if (findings->unit != leg->clock->unit)
        findings->longest = (Lapse){0};
    findings->unit = leg->clock->unit;
    if (!rule->limit.amount || (convert_limit(rule->limit, leg, &monitor->limit) &&
                                convert_limit(rule->first_limit, leg, &monitor->first_limit)))
        return true;
    findings_doubt(findings, DOUBT_UNIT, position, "%s", unit_problem(leg->clock));
    return false;
}
