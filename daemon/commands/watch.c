/* The command that adds, removes and shows watches, and applies them to the past. */
#include <stdio.h>

#include "analysis/watches/watches.h"
#include "base/log.h"
#include "daemon/inquiry.h"

#define FULL_BAR "########################################"

static TimeUnit unit_of(const json_t *watch)
{
    TimeUnit unit = 0;
    while (unit < UNIT_MIXED && g_strcmp0(time_unit_name(unit), json_text_at(watch, "unit")) != 0)
        unit++;
    return unit;
}

static void print_histogram(const json_t *buckets, TimeUnit unit)
{
    int64_t most = 1;
    for (size_t i = 0; i < json_array_size(buckets); i++)
        most = MAX(most, json_number_at(json_array_get(buckets, i), "count"));
    for (size_t i = 0; i < json_array_size(buckets); i++) {
        const json_t *bucket = json_array_get(buckets, i);
        int64_t count = json_number_at(bucket, "count");
        int64_t bound = json_number_at(bucket, "up_to");
        int width = (int)((count * (int64_t)strlen(FULL_BAR) + most - 1) / most);
        printf("  %s %-18s %10" PRId64 "%s%.*s\n", bound ? "up to" : "above",
               duration_text(bound ? bound : gauge_bucket_bound(GAUGE_BUCKETS - 2), unit).text,
               count, width ? "  " : "", width, FULL_BAR);
    }
}

static void print_durations(const json_t *watch)
{
    static const char *const keys[] = {"shortest", "p50", "p90", "p99", "longest"};
    const json_t *durations = json_object_get(watch, "durations");
    const json_t *longest = json_object_get(durations, "longest_at");
    TimeUnit unit = unit_of(watch);
    if (!durations)
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        printf("%s %s %s", i ? "," : " ", keys[i],
               duration_text(json_number_at(durations, keys[i]), unit).text);
    printf(" at %s of ID 0x%" PRIx64 "\n", json_text_at(longest, "position"),
           json_number_at(longest, "id"));
    print_histogram(json_object_get(durations, "histogram"), unit);
    if (json_number_at(durations, "estimated"))
        printf("  %" PRId64 " of %" PRId64 " durations are estimates from %s, good to %s\n",
               json_number_at(durations, "estimated"), json_number_at(durations, "count"),
               json_text_at(watch, "clock"),
               duration_text(json_number_at(durations, "uncertainty"), unit).text);
}

static void print_caveats(const json_t *watch)
{
    const char *reason;
    json_t *count;
    const char *lead = "  gaps, which may hide calls:";
    json_object_foreach (json_object_get(watch, "gaps"), reason, count) {
        printf("%s %" JSON_INTEGER_FORMAT " %s", lead, json_integer_value(count), reason);
        lead = ",";
    }
    if (*lead == ',')
        putchar('\n');
    if (json_number_at(watch, "lag_bytes"))
        printf("  it lags by %" PRId64 " bytes, or %.1f s\n", json_number_at(watch, "lag_bytes"),
               json_real_value(json_object_get(watch, "lag_seconds")));
    g_autofree char *problem =
        json_text_at(watch, "problem") ? printable_text(json_text_at(watch, "problem")) : NULL;
    if (problem)
        printf("  %s\n", problem);
}

static void print_watch(const json_t *watch)
{
    g_autofree char *name = printable_text(json_text_at(watch, "name"));
    const json_t *rate = json_object_get(watch, "per_second");
    const json_t *recent = json_object_get(watch, "recent_per_second");
    printf("%s: %" PRId64 " calls", name, json_number_at(watch, "calls"));
    if (json_number_at(watch, "time") && unit_of(watch) == UNIT_MIXED)
        fputs(", in parts with different units of time", stdout);
    else if (json_number_at(watch, "time"))
        printf(" in %s", duration_text(json_number_at(watch, "time"), unit_of(watch)).text);
    if (rate)
        printf(", %.6g a second", json_real_value(rate));
    if (recent)
        printf(" and lately %.6g", json_real_value(recent));
    if (unit_of(watch) == UNIT_CYCLES || unit_of(watch) == UNIT_TICKS)
        printf("; for seconds give --%s-hz", unit_of(watch) == UNIT_CYCLES ? "cpu" : "timestamp");
    putchar('\n');
    print_durations(watch);
    print_caveats(watch);
}

static json_t *read_past(const Arguments *arguments, GError **error)
{
    g_auto(Inquiry) inquiry = {0};
    return inquiry_open(&inquiry, arguments, "watching", error)
               ? watches_of_past(inquiry.analysis, inquiry.scope, arguments->watched, error)
               : NULL;
}

static json_t *read_live(const Arguments *arguments, GError **error)
{
    g_auto(Input) input = {0};
    if (!input_open_capture(&input, arguments, error))
        return NULL;
    Timeline timeline = input_timeline(&input);
    if ((arguments->watches_added || arguments->watches_removed) &&
        !watches_change(&timeline, arguments->watches_added, arguments->watches_removed, error))
        return NULL;
    if (arguments->watches_added && !input.capture->recording)
        log_notice("capture '%s': it is not being recorded now; --past counts what it holds",
                   input.capture->name);
    return watches_json(input.store, input.capture, error);
}

static bool run_watch(const Arguments *arguments, GError **error)
{
    bool wants_json;
    bool is_past = arguments->past || arguments->watched || arguments->since || arguments->until ||
                   arguments->from || arguments->to || arguments->note || arguments->id ||
                   arguments->buffer;
    bool changes = arguments->watches_added || arguments->watches_removed;
    if (is_past && changes)
        return error_usage(error, "watch: --add and --remove are for what is recorded from now on; "
                                  "for the past, give --function");
    if (!is_past && (arguments->elf || arguments->cpu_hz || arguments->timestamp_hz))
        return error_usage(error,
                           "watch: a recorder counts by the capture's own description; "
                           "change that with tracekeep attach, or give --past or --function");
    if (!arguments_want_json(arguments, &wants_json, error))
        return false;
    json_auto_t *json = (is_past ? read_past : read_live)(arguments, error);
    const json_t *watches = json_object_get(json, "watches");
    if (json && wants_json)
        print_json(json);
    if (!json || wants_json)
        return json != NULL;
    for (size_t i = 0; i < json_array_size(watches); i++)
        print_watch(json_array_get(watches, i));
    if (!json_array_size(watches) && !changes)
        log_notice("capture '%s': it has no watches; add one with --add FUNCTION",
                   arguments->operand);
    return true;
}

const Command watch_command = {
    .name = "watch",
    .operand = "INPUT",
    .summary = "Show how often functions run and how long they take, live or in the past",
    .example = "board --add control_step --add SysTick",
    .option_sets = OPTIONS_INPUT | OPTIONS_RANGE | OPTIONS_TARGET,
    .options =
        (const Option[]){
            OPTION_LIST("add", watches_added, "FUNCTION",
                        "Watch this function or interrupt from now on; repeatable"),
            OPTION_LIST("remove", watches_removed, "FUNCTION", "Stop watching it; repeatable"),
            OPTION_FLAG("past", past, "Apply the watches to all that is stored, or to the range"),
            OPTION_LIST("function", watched, "FUNCTION",
                        "Apply a watch on this one to the past instead; repeatable"),
            OPTION_TEXT_OR_JSON,
            {0},
        },
    .run = run_watch,
};
