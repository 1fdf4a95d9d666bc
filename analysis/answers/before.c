/* The stack at a position, and what led there. */
#include "analysis/answers/recorded.h"
#include "analysis/answers/search.h"
#include "analysis/answers/table.h"
#include "base/number.h"

enum {
    DEFAULT_CALLS = 20,
    DEFAULT_LINES = 10,
    FIRST_WINDOW = 16 << 10,
    LAST_WINDOW = 4 << 20, /* a loop with no call in it can be long */
    SAME_FAULT_BYTES = 64 << 10,
};

static bool find_spot(Analysis *analysis, GArray *scope, const char *at, Find *spot, GError **error)
{
    spot->stream = scope_one_stream(analysis, scope, at ? at : "at the end", error);
    if (!spot->stream)
        return false;
    spot->position = (Position){g_array_index(scope, Stretch, 0).to, 0};
    return (!at || position_parse("at", at, &spot->position, error)) &&
           (spot->backtrace = backtrace_at(analysis, spot->stream, spot->position, error));
}

json_t *stack_json(Analysis *analysis, GArray *scope, const char *at, GError **error)
{
    Find spot = {0};
    if (!find_spot(analysis, scope, at, &spot, error))
        return NULL;
    g_autoptr(Backtrace) backtrace = spot.backtrace;
    return backtrace_json(backtrace, analysis);
}

void stack_describe(const json_t *answer, GString *text)
{
    g_string_append_printf(text, "At position %s of ID %d, time %s:\n",
                           json_text_at(answer, "position"), (int)json_number_at(answer, "id"),
                           json_instant_text(answer).text);
    backtrace_describe(answer, text);
}

typedef struct Recent {
    Find find;
    FunctionId task;
    unsigned depth;
    int64_t duration; /* negative until it has one */
    bool has_ended;
} Recent;

typedef struct Recall {
    const Find *spot;
    GArray *calls;
    unsigned count;
} Recall;

static void note_return(Recall *recall, const Happening *happening)
{
    const Frame *frame = happening->frame;
    for (unsigned i = recall->calls->len; i--;) {
        Recent *call = &g_array_index(recall->calls, Recent, i);
        if (call->find.function == frame->function &&
            !position_compare(call->find.position, frame_position(frame))) {
            call->has_ended = true;
            if (frame_is_timed(frame, happening->instant))
                call->duration = happening->instant.time - frame->entered.time;
            return;
        }
    }
}

static bool recall_call(void *context, const Happening *happening)
{
    Recall *recall = context;
    if (position_compare(happening->position, recall->spot->position) > 0)
        return false;
    bool is_gap = happening->kind == HAPPENED_GAP && happening->event->type == EVENT_GAP;
    if (happening->kind == HAPPENED_LEAVE)
        note_return(recall, happening);
    if (!is_gap && (happening->kind != HAPPENED_ENTER || happening->frame->flags & FRAME_UNSEEN))
        return true;
    Recent call = {{recall->spot->stream, happening->position, happening->instant,
                    happening->clock->unit, is_gap ? NO_FUNCTION : happening->frame->function,
                    .event = is_gap ? *happening->event : (Event){0}},
                   happening->task,
                   0,
                   -1,
                   is_gap};
    for (unsigned level = 0; level < stacks_levels(happening->stacks); level++)
        call.depth += stacks_level(happening->stacks, level).depth;
    if (recall->calls->len == 2 * recall->count)
        g_array_remove_range(recall->calls, 0, recall->count);
    g_array_append_val(recall->calls, call);
    return !recall->spot->function || call.find.function != recall->spot->function ||
           position_compare(call.find.position, recall->spot->position);
}

static json_t *last_calls(Analysis *analysis, const Find *spot, unsigned count, GError **error)
{
    g_autoptr(GArray) calls = g_array_new(false, false, sizeof(Recent));
    uint64_t end = spot->position.offset + 1;
    for (uint64_t window = FIRST_WINDOW; calls->len < count && window <= LAST_WINDOW;
         window *= 16) {
        g_array_set_size(calls, 0);
        if (!analysis_follow(analysis,
                             &(Course){{spot->stream, end - MIN(end, window), end},
                                       recall_call,
                                       .context = &(Recall){spot, calls, count}},
                             error))
            return NULL;
    }
    json_t *list = json_array();
    for (unsigned i = calls->len - MIN(calls->len, count); i < calls->len; i++) {
        const Recent *call = &g_array_index(calls, Recent, i);
        json_t *json = find_json(analysis, &call->find);
        json_object_update_new(
            json, json_pack("{s:o, s:i, s:b, s:o*}", "task",
                            json_foreign_text(functions_label(analysis->functions, call->task)),
                            "depth", call->depth, "open", !call->has_ended, "duration",
                            call->duration < 0 ? NULL : json_integer(call->duration)));
        json_array_append_new(list, json);
    }
    return list;
}

/* Where another stream stood at the spot, as well as the clocks can tell. */
static bool place_in(Analysis *analysis, const Stretch *other, const json_t *stack,
                     const Find *spot, uint64_t *offset, const char **by, GError **error)
{
    const Axis *own = analysis_axis(analysis, spot->stream, error);
    const Axis *axis = own ? analysis_axis(analysis, other->stream, error) : NULL;
    if (!axis)
        return false;
    bool shares_unit = own->clock.unit == axis->clock.unit && own->clock.source != CLOCK_NONE;
    bool shares_clock =
        shares_unit && own->placed_by == CLOCK_TIMESTAMPS && axis->placed_by == CLOCK_TIMESTAMPS;
    *offset = other->stream->end;
    *by = "nothing";
    if (!shares_clock && analysis->timeline.trace->has_pace) {
        const Timeline *timeline = &analysis->timeline;
        Moment arrived;
        *by = "arrival";
        return store_arrival(timeline->store, timeline->capture, spot->stream,
                             spot->position.offset, &arrived, error) &&
               store_offset_at(timeline->store, timeline->capture, other->stream,
                               arrived.elapsed_us + ARRIVAL_NS / 1000, offset, error);
    }
    if (shares_unit)
        *by = shares_clock ? "timestamps" : "time since the start";
    return !shares_unit || analysis_offset_at(analysis, other->stream,
                                              json_number_at(stack, "time") + 1, offset, error);
}

/* Exception trace shows the same fault among the text, which is better than any estimate. */
static bool place_by_fault(Analysis *analysis, const Stretch *other, const Find *spot,
                           uint64_t *offset, const char **by, GError **error)
{
    g_autoptr(GArray) chosen = g_array_new(false, false, sizeof(FunctionId));
    g_autoptr(GArray) finds = finds_new();
    g_array_append_val(chosen, spot->function);
    Stretch near = {other->stream, *offset - MIN(*offset, SAME_FAULT_BYTES),
                    *offset + SAME_FAULT_BYTES};
    near.to = MIN(near.to, other->stream->end);
    near.from = MAX(near.from, other->stream->begin);
    if (!find_next(analysis, &near, &(Hunt){QUARRY_FRAME, chosen, .count = FIND_LIMIT}, finds,
                   error))
        return false;
    int64_t estimate = (int64_t)*offset;
    for (unsigned i = 0; i < finds->len; i++) {
        int64_t found = (int64_t)g_array_index(finds, Find, i).position.offset;
        if (!i || ABS(found - estimate) < ABS((int64_t)*offset - estimate))
            *offset = found;
        *by = "exception trace";
    }
    return true;
}

/* The lines on the two sides of a gap may be of different runs. */
static bool note_gap_between(Analysis *analysis, const Find *earlier, const Find *line,
                             json_t *json, GError **error)
{
    g_autoptr(GArray) gaps = finds_new();
    Stretch between = {line->stream, earlier->position.offset + 1, line->position.offset + 1};
    if (earlier->stream == line->stream && between.from < between.to &&
        !find_next(analysis, &between, &(Hunt){QUARRY_GAP, .count = 1}, gaps, error))
        return false;
    if (gaps->len)
        json_object_set_new(
            json, "after_gap",
            json_string(gap_reason_name(g_array_index(gaps, Find, 0).event.gap.reason)));
    return true;
}

static bool add_console(Analysis *analysis, const Find *spot, unsigned count, json_t *answer,
                        GError **error)
{
    g_autoptr(GArray) streams = analysis_decoded_streams(analysis, NULL, error);
    g_autoptr(GArray) lines = finds_new();
    const char *by = NULL;
    if (!streams)
        return false;
    bool has_text = scope_keep_software(analysis, streams);
    for (unsigned i = 0; has_text && i < streams->len; i++) {
        const Stretch *other = &g_array_index(streams, Stretch, i);
        Position end = spot->position;
        by = "position";
        if (other->stream != spot->stream &&
            !(place_in(analysis, other, json_object_get(answer, "stack"), spot, &end.offset, &by,
                       error) &&
              (!spot->function || g_str_equal(by, "timestamps") ||
               place_by_fault(analysis, other, spot, &end.offset, &by, error))))
            return false;
        end.instruction = 0;
        Hunt hunt = {QUARRY_TEXT, .text = "", .count = count, .backwards = true, .past = &end};
        if (!find_next(analysis, other, &hunt, lines, error))
            return false;
    }
    if (streams->len > 1)
        finds_sort(analysis, lines, true);
    json_t *list = json_array();
    json_object_update_new(answer,
                           json_pack("{s:o, s:s*}", "console", list, "console_placed_by", by));
    for (unsigned i = MIN(lines->len, count); i--;) {
        const Find *line = &g_array_index(lines, Find, i);
        json_t *json = find_json(analysis, line);
        json_array_append_new(list, json);
        if (json_array_size(list) > 1 && !note_gap_between(analysis, line + 1, line, json, error))
            return false;
    }
    return true;
}

json_t *before_json(Analysis *analysis, GArray *scope, const BeforeText *text, GError **error)
{
    uint64_t calls = DEFAULT_CALLS;
    uint64_t lines = DEFAULT_LINES;
    if ((text->calls && !number_parse("calls", text->calls, FIND_LIMIT, &calls, error)) ||
        (text->lines && !number_parse("lines", text->lines, FIND_LIMIT, &lines, error)) ||
        !analysis_learn_names(analysis, error))
        return NULL;
    scope_prefer_instructions(analysis, scope);
    g_autoptr(GArray) spots = finds_new();
    Hunt hunt = {QUARRY_FAULT, .wants_stacks = true, .count = 1, .backwards = true};
    for (unsigned i = 0; !text->at && i < scope->len; i++)
        if (!find_next(analysis, &g_array_index(scope, Stretch, i), &hunt, spots, error))
            return NULL;
    finds_sort(analysis, spots, true);
    json_auto_t *answer = json_pack("{s:o}", "covered", analysis_covered_json(analysis, scope));
    if (!spots->len && !find_spot(analysis, scope, text->at,
                                  (Find *)g_array_append_val(spots, (Find){0})->data, error))
        return NULL;
    const Find *spot = &g_array_index(spots, Find, 0);
    json_object_set_new(answer, "fault",
                        spot->function
                            ? json_string(functions_label(analysis->functions, spot->function))
                        : text->at ? NULL
                                   : json_null());
    json_object_set_new(answer, "stack", backtrace_json(spot->backtrace, analysis));
    recorded_to_json(analysis, spot->stream, spot->position.offset, answer);
    return json_object_set_new(answer, "calls", last_calls(analysis, spot, calls, error)) == 0 &&
                   add_console(analysis, spot, lines, answer, error)
               ? json_incref(answer)
               : NULL;
}

static void describe_calls(const json_t *calls, GString *text)
{
    const int deepest_indent = 24;
    int64_t least = INT64_MAX;
    size_t index;
    json_t *call;
    json_array_foreach (calls, index, call)
        least = MIN(least, json_number_at(call, "depth"));
    Table table =
        table_new((const char *[]){"time", "position", "task", "duration", "last calls", NULL});
    json_array_foreach (calls, index, call) {
        const char *task = json_text_at(call, "task");
        int indent = 2 * (int)MIN(json_number_at(call, "depth") - least, deepest_indent);
        table_add(&table, "%s", json_instant_text(call).text);
        table_add(&table, "%s", json_text_at(call, "position"));
        table_add(&table, "%s", g_str_equal(task, UNKNOWN_TASK) ? "" : task);
        if (json_is_true(json_object_get(call, "open")))
            table_add(&table, "open");
        else
            table_add_duration(&table, call, "duration",
                               time_unit_from_name(json_text_at(call, "unit")));
        if (json_text_at(call, "gap"))
            table_add(&table, "(gap: %s)", json_text_at(call, "gap"));
        else if (json_text_at(call, "interrupt"))
            table_add(&table, "%*s<%s>", indent, "", json_text_at(call, "interrupt"));
        else
            table_add(&table, "%*s%s", indent, "", json_text_at(call, "function"));
    }
    table_finish(&table, text);
}

void before_describe(const json_t *answer, GString *text)
{
    if (json_text_at(answer, "fault"))
        g_string_append_printf(text, "The last fault is %s.\n", json_text_at(answer, "fault"));
    else if (json_object_get(answer, "fault"))
        g_string_append(text, "The range holds no fault, so this is its end.\n");
    if (json_text_at(answer, "recorded")) {
        g_string_append(text, "It was recorded at ");
        recorded_describe(answer, text);
        g_string_append(text, " UTC.\n");
    }
    describe_covered(answer, text);
    stack_describe(json_object_get(answer, "stack"), text);
    describe_calls(json_object_get(answer, "calls"), text);
    g_autofree char *heading = g_strconcat("last console lines, placed by ",
                                           json_text_at(answer, "console_placed_by"), NULL);
    Table table = table_new((const char *[]){"time", heading, NULL});
    size_t index;
    json_t *line;
    json_array_foreach (json_object_get(answer, "console"), index, line) {
        if (json_text_at(line, "after_gap")) {
            table_add(&table, "%s", "");
            table_add(&table, "(gap: %s)", json_text_at(line, "after_gap"));
        }
        table_add(&table, "%s", json_instant_text(line).text);
        table_add(&table, "%s", json_text_at(line, "text"));
    }
    table_finish(&table, text);
}
