#include "recorder/triggers/rule_checker.h"

#include "base/log.h"

enum {
    VIOLATIONS_PER_ROUND = 32, /* for each rule and stream; the others are counted with them */
    FRAMES_NOTED = 32,
};

void rule_checker_forget(RuleChecker *checker)
{
    g_clear_pointer(&checker->inspection, inspection_free);
    *checker = (RuleChecker){.violations = checker->violations, .doubts = checker->doubts};
}

static void add_sightings(RuleChecker *checker, const Cause *cause, const Testimony *testimony,
                          Analysis *analysis, Round *round)
{
    const Findings *findings = testimony->findings;
    for (unsigned i = 0; i < findings->violations->len; i++) {
        const Violation *violation = &g_array_index(findings->violations, Violation, i);
        json_t *evidence =
            violation_json(violation, cause->rule, findings->unit, analysis, testimony->stream);
        json_t *frames = json_object_get(json_object_get(evidence, "stack"), "frames");
        while (json_array_size(frames) > FRAMES_NOTED)
            json_array_remove(frames, json_array_size(frames) - 1);
        Sighting sighting = {cause,
                             testimony->stream,
                             violation->position.offset,
                             violation->last_offset,
                             .count = violation->count,
                             .detail = g_strdup(json_text_at(evidence, "message")),
                             .violation = evidence};
        g_array_append_val(round->sightings, sighting);
        checker->violations += violation->count;
    }
}

/* That nothing has come yet is no news. */
static void note_doubts(RuleChecker *checker, unsigned index, const Ruling *ruling,
                        const Rule *rule, const char *capture)
{
    uint64_t *counted = &checker->doubts_counted[index];
    uint64_t doubts = ruling->doubts + ruling->spans_cores;
    checker->doubts += doubts - MIN(doubts, *counted);
    *counted = MAX(doubts, *counted);
    if (!doubts || checker->in_doubt >> index & 1)
        return;
    checker->in_doubt |= UINT64_C(1) << index;
    json_auto_t *reasons = ruling_doubts_json(ruling, rule);
    log_notice("capture '%s': rule '%s' is unknown: %s", capture, rule->name,
               json_text_at(json_array_get(reasons, 0), "reason"));
}

static void gather(RuleChecker *checker, Analysis *analysis, Round *round)
{
    unsigned index = 0;
    for (unsigned i = 0; i < round->list->causes->len; i++) {
        const Cause *cause = round->list->causes->pdata[i];
        if (!cause->rule)
            continue;
        g_auto(Ruling) ruling = inspection_ruling(checker->inspection, index);
        for (unsigned j = 0; ruling.violations && j < ruling.testimonies->len; j++)
            add_sightings(checker, cause, &g_array_index(ruling.testimonies, Testimony, j),
                          analysis, round);
        note_doubts(checker, index++, &ruling, cause->rule, round->trace->name);
    }
    inspection_drop_violations(checker->inspection);
}

bool rule_checker_advance(RuleChecker *checker, const Timeline *timeline, json_t *places,
                          Round *round, GError **error)
{
    g_autoptr(Analysis) analysis = NULL;
    if (!checker->inspection)
        checker->inspection = inspection_new(round->list->rules, VIOLATIONS_PER_ROUND);
    checker->is_behind = false;
    for (unsigned i = 0; i < timeline->trace->streams->len; i++) {
        const StreamInfo *stream = timeline->trace->streams->pdata[i];
        Trail *trail = inspection_trail(checker->inspection, stream, places_offset(places, stream));
        uint64_t before = trail->offset;
        uint64_t horizon;
        if (!trail_keep_up(trail, timeline->trace, stream, &horizon, error))
            return false;
        round->passed_by_rules += trail->offset - before;
        if (trail->offset < horizon && !analysis)
            analysis = analysis_open(timeline, NULL);
        if (!inspection_advance(checker->inspection, analysis, stream, horizon, true, error))
            return false;
        places_set(places, stream, trail->offset);
        checker->is_behind |= trail_is_behind(trail);
    }
    if (analysis && !analysis_learn_names(analysis, error))
        return false;
    if (analysis)
        gather(checker, analysis, round);
    return true;
}
