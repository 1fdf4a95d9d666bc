#include "analysis/rules/findings.h"

static void violation_clear(void *violation)
{
    backtrace_free(((Violation *)violation)->stack);
}

void findings_init(Findings *findings)
{
    *findings = (Findings){.violations = g_array_new(false, false, sizeof(Violation))};
    g_array_set_clear_func(findings->violations, violation_clear);
}

void findings_clear(Findings *findings)
{
    g_array_unref(findings->violations);
    for (DoubtKind kind = 0; kind < DOUBT_KIND_COUNT; kind++)
        g_free(findings->doubts[kind].reason);
}

void findings_doubt(Findings *findings, DoubtKind kind, Position position, const char *reason, ...)
{
    Doubt *doubt = &findings->doubts[kind];
    findings->doubt_count++;
    if (doubt->count++)
        return;
    va_list arguments;
    va_start(arguments, reason);
    doubt->reason = g_strdup_vprintf(reason, arguments);
    va_end(arguments);
    doubt->position = position;
}

TimeText lapse_text(const Lapse *lapse, TimeUnit unit)
{
    TimeText shown;
    g_snprintf(shown.text, sizeof shown.text, "%s%s",
               !lapse->has_ended    ? "at least "
               : lapse->is_estimate ? "about "
                                    : "",
               duration_text(lapse->duration, unit).text);
    return shown;
}

/* Such as "adc_read lasted 63.2 us, and may last 50 us". */
static char *violation_message(const Violation *violation, const Rule *rule, TimeUnit unit)
{
    const char *subject = rule->subject ? subject_name(rule->subject) : "";
    const char *other = rule->other ? subject_name(rule->other) : "";
    TimeText lapse = lapse_text(&violation->lapse, unit);
    TimeLimit limit = violation->is_first ? rule->first_limit : rule->limit;
    TimeText allowed = duration_text(limit.amount, limit.unit);
    switch (rule->kind) {
    case RULE_LASTS:
        return g_strdup_printf("%s lasted %s, and may last %s", subject, lapse.text, allowed.text);
    case RULE_RECURS:
        return g_strdup_printf("%s did not %s for %s, and must within %s", subject,
                               violation->is_first ? "come" : "recur", lapse.text, allowed.text);
    case RULE_FOLLOWED:
        return g_strdup_printf("%s did not follow %s for %s, and must within %s", other, subject,
                               lapse.text, allowed.text);
    case RULE_NEVER_DURING:
        return g_strdup_printf("%s was entered during %s", subject, other);
    case RULE_ALTERNATES:
        return g_strdup_printf("%s was called again with no %s between",
                               violation->is_of_other ? other : subject,
                               violation->is_of_other ? subject : other);
    default:
        return g_strdup_printf("%s was reached", other);
    }
}

json_t *violation_json(const Violation *violation, const Rule *rule, TimeUnit unit,
                       Analysis *analysis, const StreamInfo *stream)
{
    const Lapse *lapse = &violation->lapse;
    g_autofree char *message = violation_message(violation, rule, unit);
    json_t *json = stream_position_json(stream, violation->position);
    json_object_set_new(json, "message", json_string(message));
    json_object_set_new(json, "unit", json_string(time_unit_name(unit)));
    const Axis *axis = analysis_axis(analysis, stream, NULL);
    if (axis)
        instant_to_json(axis_place(axis, violation->instant), json);
    if (rule->kind != RULE_NEVER_REACHES)
        json_object_set_new(json, "since", json_string(position_text(lapse->since).text));
    if (rule->limit.amount)
        json_object_update_new(json,
                               json_pack("{s:I, s:b}", "duration", (json_int_t)lapse->duration,
                                         "ended", lapse->has_ended));
    json_object_set_new(json, "stack", backtrace_json(violation->stack, analysis));
    return json;
}
