#include "analysis/chart/detail.h"
#include "analysis/chart/outline.h"

enum {
    DETAIL_LIMIT = 1 << 20, /* bytes; past it, a view holds over a hundred cells */
};

static Viewport shifted(Viewport view, int64_t by)
{
    return (Viewport){CLAMP(view.since, -TIME_LIMIT, TIME_LIMIT) + by,
                      CLAMP(view.until, -TIME_LIMIT, TIME_LIMIT) + by, view.width};
}

/* Gathers the coarsest outline, to learn how long the stream is. */
static bool fit_whole(Analysis *analysis, const StreamInfo *stream, bool by_offset, Viewport *view,
                      Outline *outline, GError **error)
{
    if (!outline_gather(outline, analysis, stream, *view, by_offset, error))
        return false;
    const Sketch *sketch = outline->sketch;
    view->since = sketch->cells->len ? sketch_cell(sketch, 0)->time : 0;
    view->until = sketch->end;
    return true;
}

json_t *chart_json(Analysis *analysis, const StreamInfo *stream, Viewport asked, GError **error)
{
    const Setup *setup = trace_setup(analysis->timeline.trace, stream, stream->begin, error);
    if (setup && !setup->unit.protocol)
        setup = trace_setup(analysis->timeline.trace, stream, stream->end, error);
    const Axis *axis = setup ? analysis_axis(analysis, stream, error) : NULL;
    if (!axis || !analysis_learn_names(analysis, error))
        return NULL;
    bool has_calls = setup_traces_instructions(setup);
    bool by_offset =
        axis->clock.source == CLOCK_NONE && (!has_calls || code_map_is_empty(setup->code));
    int64_t shift = by_offset ? 0 : axis->shift;
    Viewport view = shifted(asked, -shift);
    bool is_whole = asked.since == INT64_MIN && asked.until == INT64_MAX;
    g_auto(Outline) outline = {0};
    if (is_whole && !fit_whole(analysis, stream, by_offset, &view, &outline, error))
        return NULL;
    if (!outline_gather(&outline, analysis, stream, view, by_offset, error))
        return NULL;
    Stretch stretch = {.stream = stream};
    bool is_detailed =
        outline_locate(&outline, view, &stretch) && stretch.to - stretch.from <= DETAIL_LIMIT;
    g_autoptr(Picture) picture = picture_new(view);
    if (!is_detailed)
        outline_draw(&outline, has_calls ? TRACK_CALLS : TRACK_SAMPLES, picture);
    else if (stretch.from < stretch.to &&
             !detail_draw(analysis, &stretch, by_offset, picture, error))
        return NULL;
    json_t *json = picture_json(picture, analysis->functions, shift);
    view = shifted(view, shift);
    json_object_update_new(json, json_pack("{s:s, s:o, s:I, s:I, s:b}", "unit",
                                           by_offset ? "bytes" : time_unit_name(axis->clock.unit),
                                           "clock", axis_json(axis, NULL), "since",
                                           (json_int_t)view.since, "until", (json_int_t)view.until,
                                           "detailed", is_detailed));
    return json;
}
