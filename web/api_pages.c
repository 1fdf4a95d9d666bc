/* The routes that give a stream a page at a time, and step through it. */
#include "analysis/answers/captures.h"
#include "analysis/listing/step.h"
#include "analysis/listing/views.h"
#include "decode/target/target_options.h"
#include "web/api.h"

enum {
    DEFAULT_ROWS = 200,
    ROWS_LIMIT = 5000,
};

typedef json_t *(*View)(Trace *trace, const ViewRequest *request, GError **error);

static bool read_filter(const Request *request, Context *filter, GError **error)
{
    static const struct {
        const char *key;
        ContextField field;
    } parameters[] = {{"context-id", CONTEXT_ID},
                      {"vmid", CONTEXT_VMID},
                      {"el", CONTEXT_EL},
                      {"security", CONTEXT_SECURITY}};
    *filter = (Context){0};
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++) {
        g_autofree char *text = request_text(request, parameters[i].key);
        if (text &&
            !context_parse_field(parameters[i].key, parameters[i].field, text, filter, error))
            return false;
    }
    return true;
}

static json_t *show_view(const Request *request, Trace *trace, View view, GError **error)
{
    const StreamInfo *stream = api_stream(request, trace, error);
    uint64_t from = 0;
    uint64_t before = UINT64_MAX;
    uint64_t rows = DEFAULT_ROWS;
    uint64_t port = 0;
    Context filter;
    if (!stream || !read_filter(request, &filter, error) ||
        !request_number(request, "from", INT64_MAX, &from, error) ||
        !request_number(request, "before", INT64_MAX, &before, error) ||
        !request_number(request, "rows", ROWS_LIMIT, &rows, error) ||
        !request_number(request, "port", UINT16_MAX, &port, error))
        return NULL;
    bool backwards = before != UINT64_MAX;
    json_t *page = view(
        trace,
        &(ViewRequest){stream, backwards ? before : from, backwards, MAX(rows, 1), port, filter},
        error);
    Moment moment;
    if (page && trace->ops->arrival(trace, stream, json_number_at(page, "from"), &moment, NULL))
        json_object_set_new(page, "arrived", wall_time_json(moment.wall_us));
    return page;
}

static json_t *show_listing(const Call *call, GError **error)
{
    return show_view(call->request, call->timeline.trace, view_listing, error);
}

static json_t *show_console(const Call *call, GError **error)
{
    return show_view(call->request, call->timeline.trace, view_console, error);
}

static json_t *take_step(const Call *call, GError **error)
{
    const Request *request = call->request;
    g_autofree char *after = request_text(request, "after");
    g_autofree char *before = request_text(request, "before");
    g_autofree char *by = request_text(request, "by");
    StepRequest step = {api_stream(request, call->timeline.trace, error), .backwards = before};
    if (!step.stream ||
        (!after == !before &&
         !error_usage(error, "step: it goes one way; give a position as after or as before")) ||
        !position_parse(before ? "before" : "after", before ? before : after, &step.from, error) ||
        (by && !step_kind_parse("by", by, &step.kind, error)) ||
        !read_filter(request, &step.filter, error))
        return NULL;
    step.from.offset = CLAMP(step.from.offset, step.stream->begin, step.stream->end);
    g_autoptr(Analysis) analysis = analysis_open(&call->timeline, NULL);
    analysis->allowance = 0; /* which keeps the run-ups short */
    return step_json(analysis, &step, error);
}

const Endpoint page_endpoints[] = {
    {"GET", "captures/*/listing", show_listing, NULL},
    {"GET", "captures/*/console", show_console, NULL},
    {"GET", "captures/*/step", take_step, NULL},
    {0},
};
