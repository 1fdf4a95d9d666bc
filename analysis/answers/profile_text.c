/* A profile as tables, and as CSV. */
#include "analysis/answers/profile.h"
#include "analysis/answers/table.h"
#include "analysis/formats/csv.h"
#include "base/text.h"

static TimeUnit unit_of(const json_t *profile)
{
    return time_unit_from_name(json_text_at(json_object_get(profile, "clock"), "unit"));
}

static void describe_clock(const json_t *profile, GString *text)
{
    const json_t *clock = json_object_get(profile, "clock");
    TimeUnit unit = unit_of(profile);
    if (unit == UNIT_INSTRUCTIONS || unit == UNIT_MIXED) {
        g_string_append(text,
                        unit == UNIT_MIXED
                            ? "The streams' times have different units; choose one with --id.\n"
                            : "The trace has no times, so durations are in instructions.\n");
        return;
    }
    g_string_append_printf(text, "Times are from %s", json_text_at(clock, "source"));
    if (json_object_get(clock, "precision"))
        g_string_append_printf(text, ", and estimated between marks %s apart (at most %s)",
                               duration_text(json_number_at(clock, "precision"), unit).text,
                               duration_text(json_number_at(clock, "worst_precision"), unit).text);
    if (unit != UNIT_NANOSECONDS)
        g_string_append_printf(text, "; %s turns these %s into seconds",
                               unit == UNIT_CYCLES ? "--cpu-hz" : "--timestamp-hz",
                               time_unit_name(unit));
    g_string_append(text, ".\n");
}

static void describe_totals(const json_t *profile, GString *text)
{
    static const char *const troubles[][2] = {{"gaps", "gaps"},
                                              {"pauses", "pauses of the trace"},
                                              {"warnings", "contradictions of trace and code"},
                                              {"inferred_frames", "inferred frames"},
                                              {"too_deep", "stacks cut at their limit"}};
    const char *basis = json_text_at(profile, "basis");
    g_string_append_printf(text, "%" PRId64 " %s", json_number_at(profile, basis), basis);
    if (json_number_at(profile, "samples_asleep"))
        g_string_append_printf(text, " (%" PRId64 " asleep)",
                               json_number_at(profile, "samples_asleep"));
    if (json_object_get(profile, "time"))
        g_string_append_printf(
            text, " in %s", duration_text(json_number_at(profile, "time"), unit_of(profile)).text);
    if (json_number_at(profile, "untraced_time"))
        g_string_append_printf(
            text, ", and %s untraced",
            duration_text(json_number_at(profile, "untraced_time"), unit_of(profile)).text);
    for (size_t i = 0; i < G_N_ELEMENTS(troubles); i++)
        if (json_number_at(profile, troubles[i][0]))
            g_string_append_printf(text, "; %s: %" PRId64, troubles[i][1],
                                   json_number_at(profile, troubles[i][0]));
    g_string_append(text, ".\n");
}

static const char *measure_of(const json_t *profile)
{
    const char *basis = json_text_at(profile, "basis");
    return json_number_at(profile, "time") && !g_str_equal(basis, "samples") ? "time" : basis;
}

static void add_share(Table *table, const json_t *row, const json_t *profile, const char *measure)
{
    if (json_number_at(profile, measure) && json_object_get(row, measure))
        table_add(table, "%.1f%%",
                  100.0 * (double)json_number_at(row, measure) /
                      (double)json_number_at(profile, measure));
    else
        table_add(table, "%s", "");
}

static void add_longest(Table *table, const json_t *row, TimeUnit unit)
{
    const json_t *longest = json_object_get(json_object_get(row, "durations"), "longest");
    table_add_duration(table, longest, "duration", unit);
    table_add(table, "%s", longest ? json_text_at(longest, "position") : "");
}

static void describe_edges(const json_t *function, const char *list, TimeUnit unit, GString *text)
{
    g_autofree char *name = printable_text(json_text_at(function, "name"));
    g_autofree char *heading = g_strdup_printf("%s of %s", list, name);
    Table table = table_new((const char *[]){"calls", "instructions", "time", heading, NULL});
    size_t index;
    json_t *edge;
    json_array_foreach (json_object_get(function, list), index, edge) {
        table_add_number(&table, edge, "calls");
        table_add_number(&table, edge, "instructions");
        table_add_duration(&table, edge, "time", unit);
        table_add(&table, "%s", json_text_at(edge, "name"));
    }
    table_finish(&table, text);
}

static void describe_functions(const json_t *profile, size_t top, GString *text)
{
    TimeUnit unit = unit_of(profile);
    const json_t *functions = json_object_get(profile, "functions");
    bool is_sampled = g_str_equal(json_text_at(profile, "basis"), "samples");
    size_t shown = MIN(top, json_array_size(functions));
    Table table = table_new((const char *[]){"own", "samples", "calls", "instructions", "inclusive",
                                             is_sampled ? "estimated time" : "time", "inclusive",
                                             "mean", "longest", "at", "function", NULL});
    for (size_t i = 0; i < shown; i++) {
        const json_t *row = json_array_get(functions, i);
        add_share(&table, row, profile, measure_of(profile));
        table_add_number(&table, row, "samples");
        table_add_number(&table, is_sampled ? NULL : row, "calls");
        table_add_number(&table, is_sampled ? NULL : row, "instructions");
        table_add_number(&table, row, "inclusive_instructions");
        table_add_duration(&table, row, "time", unit);
        table_add_duration(&table, row, "inclusive_time", unit);
        table_add_duration(&table, json_object_get(row, "durations"), "mean", unit);
        add_longest(&table, row, unit);
        table_add(&table, "%s", json_text_at(row, "name"));
    }
    table_finish(&table, text);
    if ((int64_t)shown < json_number_at(profile, "function_count"))
        g_string_append_printf(text, "and %" PRId64 " more functions; --top N shows N of them\n",
                               json_number_at(profile, "function_count") - (int64_t)shown);
    for (size_t i = 0; i < shown; i++) {
        describe_edges(json_array_get(functions, i), "callers", unit, text);
        describe_edges(json_array_get(functions, i), "callees", unit, text);
    }
}

static void describe_interrupts(const json_t *profile, GString *text)
{
    TimeUnit unit = unit_of(profile);
    Table table =
        table_new((const char *[]){"load", "count", "per second", "median", "99%", "longest", "at",
                                   "period", "jitter", "interrupt", NULL});
    size_t index;
    json_t *row;
    json_array_foreach (json_object_get(profile, "interrupts"), index, row) {
        add_share(&table, row, profile,
                  json_number_at(profile, "time") ? "time" : measure_of(profile));
        table_add_number(&table, row, "count");
        if (json_object_get(row, "rate"))
            table_add(&table, "%.1f", json_real_value(json_object_get(row, "rate")));
        else
            table_add(&table, "%s", "");
        table_add_duration(&table, json_object_get(row, "durations"), "p50", unit);
        table_add_duration(&table, json_object_get(row, "durations"), "p99", unit);
        add_longest(&table, row, unit);
        table_add_duration(&table, json_object_get(row, "period"), "mean", unit);
        table_add_duration(&table, json_object_get(row, "period"), "jitter", unit);
        table_add(&table, "%s", json_text_at(row, "name"));
    }
    table_finish(&table, text);
}

static void describe_tasks(const json_t *profile, size_t top, GString *text)
{
    const json_t *tasks = json_object_get(profile, "tasks");
    if (json_array_size(tasks) == 1 && !json_number_at(json_array_get(tasks, 0), "switches"))
        return;
    Table table =
        table_new((const char *[]){"load", "switches", "instructions", "time", "task", NULL});
    for (size_t i = 0; i < MIN(top, json_array_size(tasks)); i++) {
        const json_t *row = json_array_get(tasks, i);
        add_share(&table, row, profile,
                  json_number_at(profile, "time") ? "time" : measure_of(profile));
        table_add_number(&table, row, "switches");
        table_add_number(&table, json_number_at(profile, "instructions") ? row : NULL,
                         "instructions");
        table_add_duration(&table, row, "time", unit_of(profile));
        table_add(&table, "%s", json_text_at(row, "name"));
    }
    table_finish(&table, text);
}

void profile_describe(const json_t *profile, size_t top, GString *text)
{
    describe_totals(profile, text);
    describe_clock(profile, text);
    describe_covered(profile, text);
    describe_functions(profile, top, text);
    describe_interrupts(profile, text);
    describe_tasks(profile, top, text);
}

static void describe_pairs(const json_t *comparison, const char *list, const char *count,
                           size_t top, GString *text)
{
    static const char *const sides[] = {"base", "other"};
    const json_t *pairs = json_object_get(comparison, list);
    Table table = table_new((const char *[]){"change", "base", "other", count, "other", "mean",
                                             "other", "longest", "other", list, NULL});
    for (size_t i = 0; i < MIN(top, json_array_size(pairs)); i++) {
        const json_t *pair = json_array_get(pairs, i);
        const json_t *rows[2];
        TimeUnit units[2];
        table_add(&table, "%+.1f%%", 100 * json_real_value(json_object_get(pair, "share_change")));
        for (unsigned side = 0; side < 2; side++) {
            const json_t *profile = json_object_get(comparison, sides[side]);
            rows[side] = json_object_get(pair, sides[side]);
            units[side] = unit_of(profile);
            add_share(&table, rows[side], profile, json_text_at(comparison, "measure"));
        }
        for (unsigned side = 0; side < 2; side++)
            table_add(&table, "%" PRId64, json_number_at(rows[side], count));
        for (unsigned side = 0; side < 2; side++)
            table_add_duration(&table, json_object_get(rows[side], "durations"), "mean",
                               units[side]);
        for (unsigned side = 0; side < 2; side++)
            table_add_duration(&table,
                               json_object_get(json_object_get(rows[side], "durations"), "longest"),
                               "duration", units[side]);
        table_add(&table, "%s", json_text_at(pair, "name"));
    }
    table_finish(&table, text);
}

void profile_describe_comparison(const json_t *comparison, size_t top, GString *text)
{
    for (const char *const *side = (const char *[]){"base", "other", NULL}; *side; side++) {
        g_string_append_printf(text, "%-5s  ", *side);
        describe_totals(json_object_get(comparison, *side), text);
        describe_covered(json_object_get(comparison, *side), text);
    }
    g_string_append_printf(text, "Shares are of each side's %s.\n",
                           json_text_at(comparison, "measure"));
    describe_pairs(comparison, "functions", "calls", top, text);
    describe_pairs(comparison, "interrupts", "count", SIZE_MAX, text);
    describe_pairs(comparison, "tasks", "switches", top, text);
}

static void append_number(GString *line, const json_t *object, const char *key)
{
    g_string_append_c(line, ',');
    if (json_object_get(object, key))
        g_string_append_printf(line, "%" PRId64, json_number_at(object, key));
}

void profile_to_csv(const json_t *profile, GString *text)
{
    static const char *const lists[][3] = {{"functions", "function", "calls"},
                                           {"interrupts", "interrupt", "count"},
                                           {"tasks", "task", "switches"}};
    static const char *const keys[] = {"samples", "instructions", "inclusive_instructions", "time",
                                       "inclusive_time"};
    g_string_append(text, "kind,name,file,count,samples,instructions,inclusive_instructions,time,"
                          "inclusive_time,mean,shortest,longest,unit\r\n");
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        size_t index;
        json_t *row;
        json_array_foreach (json_object_get(profile, lists[i][0]), index, row) {
            const json_t *durations = json_object_get(row, "durations");
            g_string_append_printf(text, "%s,", lists[i][1]);
            csv_append_text(text, json_text_at(row, "name"));
            g_string_append_c(text, ',');
            csv_append_text(text, json_text_at(row, "file"));
            append_number(text, row, lists[i][2]);
            for (size_t j = 0; j < G_N_ELEMENTS(keys); j++)
                append_number(text, row, keys[j]);
            append_number(text, durations, "mean");
            append_number(text, json_object_get(durations, "shortest"), "duration");
            append_number(text, json_object_get(durations, "longest"), "duration");
            g_string_append_printf(text, ",%s\r\n", time_unit_name(unit_of(profile)));
        }
    }
}
