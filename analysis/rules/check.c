#include "analysis/rules/check.h"

#include "analysis/rules/inspection.h"
#include "base/array.h"

enum {
    VIOLATIONS_LISTED = 100, /* for each rule and stream */
};

static json_t *longest_json(const Ruling *ruling)
{
    const Testimony *best = NULL;
    for (unsigned i = 0; i < ruling->testimonies->len; i++) {
        const Testimony *each = &g_array_index(ruling->testimonies, Testimony, i);
        if (each->findings->longest.duration > (best ? best->findings->longest.duration : 0))
            best = each;
    }
    if (!best)
        return NULL;
    const Lapse *lapse = &best->findings->longest;
    json_t *json = stream_position_json(best->stream, lapse->since);
    json_object_update_new(
        json, json_pack("{s:I, s:s, s:b, s:s}", "duration", (json_int_t)lapse->duration, "unit",
                        time_unit_name(best->findings->unit), "estimated", lapse->is_estimate,
                        "text", lapse_text(lapse, best->findings->unit).text));
    return json;
}

static json_t *violations_json(const Ruling *ruling, const Rule *rule, Analysis *analysis)
{
    json_t *list = json_array();
    for (unsigned i = 0; ruling->violations && i < ruling->testimonies->len; i++) {
        const Testimony *testimony = &g_array_index(ruling->testimonies, Testimony, i);
        const GArray *kept = testimony->findings->violations;
        for (unsigned j = 0; j < kept->len; j++)
            json_array_append_new(list, violation_json(&g_array_index(kept, Violation, j), rule,
                                                       testimony->findings->unit, analysis,
                                                       testimony->stream));
    }
    return list;
}

static json_t *rule_json(const Ruling *ruling, const Rule *rule, Analysis *analysis)
{
    g_autofree char *sentence = rule_sentence(rule);
    return json_pack("{s:s, s:s, s:s, s:s, s:I, s:I, s:o*, s:o, s:o}", "name", rule->name, "kind",
                     rule_kind_name(rule->kind), "rule", sentence, "verdict",
                     rule_verdict_name(ruling->verdict), "cases", (json_int_t)ruling->cases,
                     "violation_count", (json_int_t)ruling->violations, "longest",
                     longest_json(ruling), "violations", violations_json(ruling, rule, analysis),
                     "doubts", ruling_doubts_json(ruling, rule));
}

static bool inspect(Inspection *inspection, Analysis *analysis, const GArray *scope, GError **error)
{
    uint64_t share = analysis->allowance / MAX(scope->len, 1);
    FOR_EACH_IN (scope, const Stretch, each)
        progress_expect(analysis->progress, MIN(each->to - each->from, share));
    FOR_EACH_IN (scope, const Stretch, each) {
        uint64_t to = each->from + MIN(each->to - each->from, share);
        inspection_trail(inspection, each->stream, each->from);
        if (!inspection_advance(inspection, analysis, each->stream, to, false, error))
            return false;
        inspection_conclude(inspection, each->stream, to < each->to);
        analysis->passed_over += each->to - to;
    }
    return true;
}

json_t *check_rules(Analysis *analysis, const GArray *scope, const GPtrArray *rules, GError **error)
{
    g_autoptr(Inspection) inspection = inspection_new(rules, VIOLATIONS_LISTED);
    if (!analysis_learn_names(analysis, error) || !inspect(inspection, analysis, scope, error))
        return NULL;
    json_t *list = json_array();
    int counts[VERDICT_COUNT] = {0};
    RuleVerdict worst = VERDICT_PASS;
    for (unsigned i = 0; i < rules->len; i++) {
        g_auto(Ruling) ruling = inspection_ruling(inspection, i);
        json_array_append_new(list, rule_json(&ruling, rules->pdata[i], analysis));
        counts[ruling.verdict]++;
        worst = MAX(worst, ruling.verdict);
    }
    return json_pack("{s:o, s:s, s:i, s:i, s:i, s:o, s:o}", "name",
                     json_foreign_text(analysis->timeline.trace->name), "verdict",
                     rule_verdict_name(worst), "passed", counts[VERDICT_PASS], "failed",
                     counts[VERDICT_FAIL], "unknown", counts[VERDICT_UNKNOWN], "rules", list,
                     "covered", analysis_covered_json(analysis, scope));
}
