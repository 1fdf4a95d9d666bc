#include "analysis/answers/search.h"

#include "analysis/answers/recorded.h"
#include "analysis/answers/table.h"
#include "base/array.h"
#include "base/number.h"

enum {
    DEFAULT_COUNT = 10,
    HEAVY_PATH_LIMIT = 12,
};

static bool parse_range(const char *what, const char *text, AddressRange *range, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, "..", 2);
    if (!number_parse(what, ends[0] ? ends[0] : "", UINT64_MAX - 1, &range->first, error))
        return false;
    range->end = range->first + 1;
    return !ends[1] ||
           (number_parse(what, ends[1], UINT64_MAX, &range->end, error) &&
            (range->end > range->first ||
             error_usage(error, "%s %s: it ends before it begins; write FIRST..END", what, text)));
}

static bool parse_quarry(Analysis *analysis, const SearchText *text, Hunt *hunt, GArray **chosen,
                         uint64_t *value, GError **error)
{
    bool wants_data = text->data_address || text->data_value;
    bool wants_frames = text->function || text->exception || text->fault;
    unsigned given = !!text->function + !!text->exception + !!text->address + !!text->text +
                     wants_data + !!text->fault + !!text->gap;
    if (text->latest && (!text->exception || !g_ascii_strcasecmp(text->exception, "any")))
        return error_usage(error, "latest: it needs an interrupt that is periodic; name one with "
                                  "exception, such as SysTick");
    if (given > 1 || (!given && !text->longest))
        return error_usage(error,
                           "search: it looks for one thing; give one of function, exception, "
                           "fault, gap, address, text, data-address, data-value or longest");
    if (text->longest && given && !wants_frames)
        return error_usage(error,
                           "longest: only calls and interrupts last; give a function or exception");
    hunt->quarry = text->fault     ? QUARRY_FAULT
                   : text->gap     ? QUARRY_GAP
                   : text->address ? QUARRY_ADDRESS
                   : text->text    ? QUARRY_TEXT
                   : wants_data    ? QUARRY_DATA
                                   : QUARRY_FRAME;
    hunt->text = text->text;
    hunt->value = text->data_value ? value : NULL;
    if (text->function || (text->exception && g_ascii_strcasecmp(text->exception, "any"))) {
        *chosen = analysis_select(analysis, text->function ? text->function : text->exception,
                                  text->function ? SOUGHT_CODE : SOUGHT_INTERRUPT, error);
        return (hunt->chosen = *chosen) != NULL;
    }
    if (text->text && strlen(text->text) > LINE_LIMIT)
        return error_usage(error, "text: no line has over %d bytes; look for a part of it",
                           LINE_LIMIT);
    return (!text->address || parse_range("address", text->address, &hunt->addresses, error)) &&
           (!text->data_address ||
            parse_range("data-address", text->data_address, &hunt->addresses, error)) &&
           (!text->data_value ||
            number_parse("data-value", text->data_value, UINT32_MAX, value, error));
}

static bool parse_way(const SearchText *text, Hunt *hunt, Position *past, GError **error)
{
    uint64_t count = DEFAULT_COUNT;
    const char *ranked = text->latest ? text->latest : text->longest;
    const char *count_text = ranked ? ranked : text->count;
    const char *count_name = text->latest ? "latest" : text->longest ? "longest" : "count";
    const char *position = text->before ? text->before : text->after;
    if ((text->after && (text->before || text->backwards)) || (text->longest && text->latest) ||
        (ranked && (position || text->backwards || text->count)))
        return error_usage(error, "search: it goes one way; give one of after, before, longest or "
                                  "latest, and bound it with from and to");
    if ((count_text && !number_parse(count_name, count_text, FIND_LIMIT, &count, error)) ||
        (position && !position_parse(text->before ? "before" : "after", position, past, error)))
        return false;
    hunt->count = count;
    hunt->backwards = text->backwards || text->before;
    hunt->past = position ? past : NULL;
    hunt->wants_stacks = text->stack;
    hunt->by_period = text->latest;
    return count || error_usage(error, "search: a count of 0 finds nothing; give 1 or more");
}

static bool narrow(Analysis *analysis, GArray *scope, const Hunt *hunt, GError **error)
{
    if (hunt->quarry == QUARRY_TEXT && !scope_keep_software(analysis, scope))
        return error_as(error, ERROR_NOT_FOUND,
                        "%s: no stream here carries text; choose an ITM or STM stream",
                        analysis->timeline.trace->name);
    if (hunt->quarry <= QUARRY_ADDRESS)
        scope_prefer_instructions(analysis, scope);
    return !hunt->past || scope_one_stream(analysis, scope, position_text(*hunt->past).text, error);
}

static int64_t axis_time(Analysis *analysis, const Find *find)
{
    const Axis *axis = analysis_axis(analysis, find->stream, NULL);
    return find->instant.time + (axis ? axis->shift : 0);
}

static int compare_times(const void *left, const void *right, void *analysis)
{
    int64_t a = axis_time(analysis, left);
    int64_t b = axis_time(analysis, right);
    return (a > b) - (a < b);
}

static int compare_times_backwards(const void *left, const void *right, void *analysis)
{
    return -compare_times(left, right, analysis);
}

void finds_sort(Analysis *analysis, GArray *finds, bool backwards)
{
    g_array_sort_with_data(finds, backwards ? compare_times_backwards : compare_times, analysis);
}

static int compare_arrivals(const void *left, const void *right, void *backwards)
{
    int64_t a = ((const Find *)left)->recorded_us;
    int64_t b = ((const Find *)right)->recorded_us;
    return backwards ? (a < b) - (a > b) : (a > b) - (a < b);
}

/* The axis is least sure just where trace is missing. */
static void sort_by_arrival(Analysis *analysis, GArray *finds, bool backwards)
{
    FOR_EACH_IN (finds, Find, find)
        find->recorded_us = recorded_at(analysis, find->stream, find->position.offset);
    g_array_sort_with_data(finds, compare_arrivals, GINT_TO_POINTER(backwards));
}

static void add_event_fields(const Event *event, json_t *json)
{
    const DataTransfer *data = &event->data;
    if (event->type == EVENT_GAP)
        json_object_set_new(json, "gap", json_string(gap_reason_name(event->gap.reason)));
    if (event->type == EVENT_STIMULUS)
        json_object_set_new(json, "port", json_integer(event->stimulus.port));
    if (event->type == EVENT_DATA)
        json_object_set_new(
            json, "data",
            json_pack("{s:s*, s:o*, s:o*, s:o*}", "access",
                      data->known & DATA_WRITE  ? "write"
                      : data->known & DATA_READ ? "read"
                                                : NULL,
                      "address", data->known & DATA_ADDRESS ? json_hex(data->address) : NULL,
                      "value", data->known & DATA_VALUE ? json_hex(data->value) : NULL, "pc",
                      data->known & DATA_PC ? json_hex(data->pc) : NULL));
}

json_t *find_json(Analysis *analysis, const Find *find)
{
    json_t *json = stream_position_json(find->stream, find->position);
    Instant instant = find->instant;
    instant.time = axis_time(analysis, find);
    instant_to_json(instant, json);
    json_object_set_new(json, "unit", json_string(time_unit_name(find->unit)));
    if (find->function)
        json_object_set_new(
            json,
            function_is_code(functions_get(analysis->functions, find->function)) ? "function"
                                                                                 : "interrupt",
            json_foreign_text(functions_label(analysis->functions, find->function)));
    else if (find->address)
        json_object_set_new(json, "address", json_hex(find->address));
    if (find->text)
        json_object_set_new(json, "text", json_foreign_text(find->text));
    add_event_fields(&find->event, json);
    if (find->backtrace)
        json_object_set_new(json, "stack", backtrace_json(find->backtrace, analysis));
    return json;
}

typedef struct Visiting {
    Find *find;
    bool wants_stack;
} Visiting;

static bool note_entry(void *context, const Happening *happening)
{
    Visiting *visiting = context;
    Find *find = visiting->find;
    if (happening->kind != HAPPENED_ENTER || happening->frame->function != find->function ||
        position_compare(happening->position, find->position))
        return true;
    find->instant = happening->instant;
    find->backtrace = visiting->wants_stack ? backtrace_of(find->stream, happening) : NULL;
    return false;
}

/* From the frame down, the callee that took most of each one's time. */
static json_t *heavy_path(Analysis *analysis, const Summary *summary, const Find *find)
{
    json_t *path = json_array();
    for (FunctionId caller = find->function; json_array_size(path) < HEAVY_PATH_LIMIT;) {
        const CallEdge *heaviest = NULL;
        for (unsigned i = 0; i < summary->edges->len; i++) {
            const CallEdge *edge = &g_array_index(summary->edges, CallEdge, i);
            if (edge->caller == caller && edge->callee != caller &&
                (!heaviest || edge->inclusive.time > heaviest->inclusive.time))
                heaviest = edge;
        }
        if (!heaviest || heaviest->inclusive.time < find->extreme.duration / 4)
            break;
        caller = heaviest->callee;
        json_array_append_new(
            path, json_pack("{s:o, s:I, s:I}", "function",
                            json_foreign_text(functions_label(analysis->functions, caller)),
                            "calls", (json_int_t)heaviest->calls, "time",
                            (json_int_t)MIN(heaviest->inclusive.time, find->extreme.duration)));
    }
    return path;
}

/* A summary has only its duration and place. The first also gets the path that made it long. */
static json_t *longest_json(Analysis *analysis, Find *find, const Hunt *hunt, bool is_first,
                            GError **error)
{
    bool wants_path = is_first && !hunt->by_period;
    Stretch start = {find->stream, find->position.offset, find->position.offset + 1};
    g_autoptr(Summary) summary = summary_new(SUMMARY_EDGES);
    if ((start.from >= find->stream->begin &&
         !analysis_follow(
             analysis,
             &(Course){start, note_entry, .context = &(Visiting){find, hunt->wants_stacks}},
             error)) ||
        (wants_path &&
         !analysis_summarise(analysis, &(Stretch){find->stream, start.from, find->extreme.end + 1},
                             summary, error)))
        return NULL;
    json_t *json = find_json(analysis, find);
    json_int_t time = find->extreme.duration;
    json_object_update_new(json, hunt->by_period ? json_pack("{s:I, s:I}", "period", time, "late",
                                                             time - find->usual_period)
                                                 : json_pack("{s:I, s:I}", "duration", time, "end",
                                                             (json_int_t)find->extreme.end));
    if (wants_path)
        json_object_set_new(json, "spent_in", heavy_path(analysis, summary, find));
    return json;
}

json_t *search_json(Analysis *analysis, GArray *scope, const SearchText *text, GError **error)
{
    Hunt hunt = {0};
    g_autoptr(GArray) chosen = NULL;
    g_autoptr(GArray) finds = finds_new();
    uint64_t value;
    Position past;
    if (!parse_way(text, &hunt, &past, error) ||
        !parse_quarry(analysis, text, &hunt, &chosen, &value, error) ||
        !narrow(analysis, scope, &hunt, error) ||
        ((hunt.quarry == QUARRY_FRAME || text->stack) && !analysis_learn_names(analysis, error)))
        return NULL;
    bool is_ranked = text->longest || text->latest;
    for (unsigned i = 0; i < scope->len; i++)
        if (!(is_ranked ? find_longest : find_next)(analysis, &g_array_index(scope, Stretch, i),
                                                    &hunt, finds, error))
            return NULL;
    if (!is_ranked && scope->len > 1)
        (hunt.quarry == QUARRY_GAP && analysis->timeline.trace->has_pace
             ? sort_by_arrival
             : finds_sort)(analysis, finds, hunt.backwards);
    json_auto_t *answer =
        json_pack("{s:[], s:o}", "matches", "covered", analysis_covered_json(analysis, scope));
    for (unsigned i = 0; i < MIN(finds->len, hunt.count); i++) {
        Find *find = &g_array_index(finds, Find, i);
        json_t *json = is_ranked ? longest_json(analysis, find, &hunt, i == 0, error)
                                 : find_json(analysis, find);
        if (!json)
            return NULL;
        recorded_to_json(analysis, find->stream, find->position.offset, json);
        if (hunt.quarry == QUARRY_GAP)
            recorded_before_to_json(analysis, find->stream, find->position.offset, json);
        json_array_append_new(json_object_get(answer, "matches"), json);
    }
    return json_incref(answer);
}

static void describe_what(const json_t *match, GString *what)
{
    const json_t *data = json_object_get(match, "data");
    for (const char *const *key =
             (const char *[]){"function", "interrupt", "address", "gap", "text", NULL};
         *key; key++)
        if (json_text_at(match, *key))
            g_string_append(what, json_text_at(match, *key));
    if (data)
        g_string_append(what, json_text_at(data, "access") ? json_text_at(data, "access") : "data");
    for (const char *const *key = (const char *[]){"address", "value", "pc", NULL}; *key; key++)
        if (json_text_at(data, *key))
            g_string_append_printf(what, " %s=%s", *key, json_text_at(data, *key));
}

static void describe_details(const json_t *match, size_t number, GString *text)
{
    TimeUnit unit = time_unit_from_name(json_text_at(match, "unit"));
    Table table = table_new((const char *[]){"time", "calls", "the longest spent it in", NULL});
    size_t index;
    json_t *step;
    json_array_foreach (json_object_get(match, "spent_in"), index, step) {
        table_add_duration(&table, step, "time", unit);
        table_add_number(&table, step, "calls");
        table_add(&table, "%*s%s", 2 * (int)index, "", json_text_at(step, "function"));
    }
    table_finish(&table, text);
    if (!json_object_get(match, "stack"))
        return;
    g_string_append_printf(text, "\nMatch %zu, at %s:\n", number, json_text_at(match, "position"));
    backtrace_describe(json_object_get(match, "stack"), text);
}

void search_describe(const json_t *answer, GString *text)
{
    const json_t *matches = json_object_get(answer, "matches");
    Table table = table_new((const char *[]){"late by", "period", "duration", "recorded (UTC)",
                                             "time", "id", "position", "match", NULL});
    size_t index;
    json_t *match;
    if (json_array_size(matches))
        g_string_append_printf(text, "%zu found.\n", json_array_size(matches));
    else
        g_string_append(text, "Nothing found.\n");
    describe_covered(answer, text);
    json_array_foreach (matches, index, match) {
        g_autoptr(GString) what = g_string_new(NULL);
        describe_what(match, what);
        TimeUnit unit = time_unit_from_name(json_text_at(match, "unit"));
        for (const char *const *key = (const char *[]){"late", "period", "duration", NULL}; *key;
             key++)
            table_add(&table, "%s",
                      json_object_get(match, *key)
                          ? duration_text(json_number_at(match, *key), unit).text
                          : "");
        g_autoptr(GString) recorded = g_string_new(NULL);
        recorded_describe(match, recorded);
        table_add(&table, "%s", recorded->str);
        table_add(&table, "%s", json_instant_text(match).text);
        table_add_number(&table, match, "id");
        table_add(&table, "%s", json_text_at(match, "position"));
        table_add(&table, "%s", what->str);
    }
    table_finish(&table, text);
    json_array_foreach (matches, index, match)
        describe_details(match, index + 1, text);
}
