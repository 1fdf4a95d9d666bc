/* The range that a question is about, in each of its streams. */
#include "analysis/analysis.h"
#include "analysis/filter.h"
#include "analysis/position.h"
#include "base/array.h"

static bool traces_instructions(Analysis *analysis, const StreamInfo *stream)
{
    const Setup *setup = trace_setup(analysis->timeline.trace, stream, stream->begin, NULL);
    return setup && setup_traces_instructions(setup);
}

void scope_prefer_instructions(Analysis *analysis, GArray *scope)
{
    bool has_any = false;
    for (unsigned i = 0; i < scope->len; i++) {
        const StreamInfo *stream = g_array_index(scope, Stretch, i).stream;
        const Setup *setup = trace_setup(analysis->timeline.trace, stream, stream->begin, NULL);
        has_any |= traces_instructions(analysis, stream) && !code_map_is_empty(setup->code);
    }
    for (unsigned i = scope->len; has_any && i--;)
        if (!traces_instructions(analysis, g_array_index(scope, Stretch, i).stream))
            g_array_remove_index(scope, i);
}

bool scope_keep_software(Analysis *analysis, GArray *scope)
{
    bool has_any = false;
    for (unsigned i = 0; i < scope->len; i++)
        has_any |= !traces_instructions(analysis, g_array_index(scope, Stretch, i).stream);
    for (unsigned i = scope->len; has_any && i--;)
        if (traces_instructions(analysis, g_array_index(scope, Stretch, i).stream))
            g_array_remove_index(scope, i);
    return has_any;
}

static bool is_decoded(Trace *trace, const StreamInfo *stream, bool *decoded, GError **error)
{
    *decoded = false;
    for (uint64_t at = stream->begin; at < stream->end && !*decoded;) {
        const Setup *setup = trace_setup(trace, stream, at, error);
        if (!setup)
            return false;
        *decoded = setup->unit.protocol != NULL;
        at = setup->end;
    }
    return true;
}

GArray *analysis_decoded_streams(Analysis *analysis, const StreamChoice *choice, GError **error)
{
    Trace *trace = analysis->timeline.trace;
    g_autoptr(GPtrArray) streams =
        choice ? choose_streams(trace, choice, error) : g_ptr_array_ref(trace->streams);
    g_autoptr(GArray) scope = g_array_new(false, false, sizeof(Stretch));
    for (unsigned i = 0; streams && i < streams->len; i++) {
        const StreamInfo *stream = streams->pdata[i];
        bool decoded;
        if (!is_decoded(trace, stream, &decoded, error))
            return NULL;
        if (decoded)
            g_array_append_val(scope, ((Stretch){stream, stream->begin, stream->end}));
    }
    return streams ? g_steal_pointer(&scope) : NULL;
}

const StreamInfo *scope_one_stream(Analysis *analysis, GArray *scope, const char *position,
                                   GError **error)
{
    scope_prefer_instructions(analysis, scope);
    if (scope->len == 1)
        return g_array_index(scope, Stretch, 0).stream;
    g_autoptr(GPtrArray) streams = g_ptr_array_new();
    for (unsigned i = 0; i < scope->len; i++)
        g_ptr_array_add(streams, (void *)g_array_index(scope, Stretch, i).stream);
    g_autofree char *names = stream_names(streams);
    error_usage(error, "position %s: there are several streams; choose the id or buffer from %s",
                position, names);
    return NULL;
}

static bool offset_of_time(Analysis *analysis, const StreamInfo *stream, TimeBound bound,
                           uint64_t *offset, GError **error)
{
    const Axis *axis = analysis_axis(analysis, stream, error);
    if (!axis)
        return false;
    const Clock *clock = &axis->clock;
    if (bound.kind == TIME_SECONDS && clock->unit != UNIT_NANOSECONDS)
        return error_usage(error, "%s: its times are in %s; give a plain number%s",
                           analysis->timeline.trace->name, time_unit_name(clock->unit),
                           clock->source == CLOCK_NONE ? "" : ", or --cpu-hz or --timestamp-hz");
    double time = bound.kind == TIME_SECONDS ? bound.seconds * 1e9 + 0.5 : (double)bound.ticks;
    return analysis_offset_at(analysis, stream, (int64_t)MIN(time, 0x1p62), offset, error);
}

/* Leaves the offset as it is if the point was not given. */
static bool find_end(Analysis *analysis, const StreamInfo *stream, PointText text, uint64_t *offset,
                     GError **error)
{
    const Timeline *timeline = &analysis->timeline;
    TimeBound bound = {.kind = TIME_ARRIVAL};
    Position position;
    g_auto(Point) point = {0};
    if (text.offset && text.time)
        return error_usage(error, "offset %s: a time is given for it too; leave out one",
                           text.offset);
    if (text.offset && !position_parse("offset", text.offset, &position, error))
        return false;
    if (text.offset)
        *offset = position.offset;
    if (!text.time)
        return true;
    if (g_ascii_strcasecmp(text.time, "now") && !time_bound_parse("time", text.time, &bound, error))
        return false;
    if (bound.kind != TIME_ARRIVAL)
        return offset_of_time(analysis, stream, bound, offset, error);
    if (!timeline->capture)
        return error_usage(error, "%s: a file has no times of recording; give one such as 40ms",
                           timeline->trace->name);
    if (!point_parse(timeline, &(StreamChoice){NULL, -1}, text, &point, error))
        return false;
    *offset = places_offset(point.places, stream);
    return true;
}

static bool narrow_to_note(Analysis *analysis, const PeriodText *text, GArray *scope,
                           GError **error)
{
    g_auto(Period) period = {0};
    if (!analysis->timeline.capture)
        return error_usage(error, "%s: a file has no notes; give --from and --to",
                           analysis->timeline.trace->name);
    if (!period_parse(&analysis->timeline, text, &period, error))
        return false;
    FOR_EACH_IN (scope, Stretch, each)
        period_offsets(&period, each->stream, &each->from, &each->to);
    return true;
}

GArray *analysis_scope(Analysis *analysis, const PeriodText *text, GError **error)
{
    g_autoptr(GArray) scope = analysis_decoded_streams(analysis, &text->streams, error);
    if (scope && !scope->len) {
        error_as(error, ERROR_NOT_FOUND,
                 "%s: no stream fits a trace protocol; name one with --trace ID=PROTOCOL",
                 analysis->timeline.trace->name);
        return NULL;
    }
    if (scope && text->note)
        return narrow_to_note(analysis, text, scope, error) ? g_steal_pointer(&scope) : NULL;
    const char *offset = text->from.offset ? text->from.offset : text->to.offset;
    if (!scope || (offset && !scope_one_stream(analysis, scope, offset, error)))
        return NULL;
    for (unsigned i = 0; i < scope->len; i++) {
        Stretch *each = &g_array_index(scope, Stretch, i);
        each->from = 0;
        each->to = UINT64_MAX;
        if (!find_end(analysis, each->stream, text->from, &each->from, error) ||
            !find_end(analysis, each->stream, text->to, &each->to, error))
            return NULL;
        if (each->from > each->to) {
            error_usage(error, "the range: it ends before it begins; swap its ends");
            return NULL;
        }
        each->from = CLAMP(each->from, each->stream->begin, each->stream->end);
        each->to = CLAMP(each->to, each->from, each->stream->end);
    }
    return g_steal_pointer(&scope);
}
