/* The routes for the captures themselves. */
#include "analysis/answers/captures.h"
#include "analysis/index/indexer.h"
#include "recorder/outlook.h"
#include "web/api.h"

static json_t *status_json(const RecordingStatus *status)
{
    return json_pack("{s:s, s:s, s:s, s:s*}", "name", status->name, "source", status->source,
                     "state", recording_state_name(status->state), "problem", status->problem);
}

/* Only this process's recordings have a known state and rate. */
static void add_live_fields(json_t *capture, const GPtrArray *statuses)
{
    for (unsigned i = 0; i < statuses->len; i++) {
        const RecordingStatus *status = statuses->pdata[i];
        if (g_str_equal(status->name, json_text_at(capture, "name"))) {
            json_object_update_missing_new(capture, status_json(status));
            json_object_set_new(capture, "rate",
                                json_integer((json_int_t)status->bytes_per_second));
        }
    }
}

json_t *api_overview(const Site *site, GError **error)
{
    g_autoptr(GPtrArray) statuses = station_statuses(site->station);
    g_autoptr(Store) store = store_open(site->store_directory, error);
    json_t *json = store ? captures_json(store, error) : NULL;
    if (!json)
        return NULL;
    size_t index;
    json_t *capture;
    json_array_foreach (json_object_get(json, "captures"), index, capture)
        add_live_fields(capture, statuses);
    json_t *sources = json_array();
    for (unsigned i = 0; i < statuses->len; i++)
        json_array_append_new(sources, status_json(statuses->pdata[i]));
    json_object_set_new(json, "sources", sources);
    if (site->courier)
        json_object_set_new(json, "archive", courier_status(site->courier));
    json_object_set_new(json, "disk",
                        outlook_add(store, json_object_get(json, "captures"), statuses, NULL));
    return json;
}

static json_t *list_captures(const Call *call, GError **error)
{
    return api_overview(call->request->site, error);
}

static json_t *show_capture(const Call *call, GError **error)
{
    g_autoptr(GPtrArray) statuses = station_statuses(call->request->site->station);
    json_t *streams = trace_streams_json(call->timeline.trace, error);
    if (!streams)
        return NULL;
    json_t *json = capture_json(call->timeline.capture);
    json_object_set_new(json, "streams", streams);
    json_object_set_new(json, "archive_problem",
                        json_foreign_text(call->timeline.capture->unreachable));
    add_live_fields(json, statuses);
    return json;
}

static json_t *delete_capture(const Call *call, GError **error)
{
    const Timeline *timeline = &call->timeline;
    return store_delete_capture(timeline->store, timeline->capture, error)
               ? capture_json(timeline->capture)
               : NULL;
}

static json_t *rename_capture(const Call *call, GError **error)
{
    const Timeline *timeline = &call->timeline;
    const char *name = request_peek(call->request, "name");
    g_autoptr(CaptureInfo) renamed =
        store_rename_capture(timeline->store, timeline->capture, name ? name : "", error)
            ? store_find_capture(timeline->store, name, error)
            : NULL;
    return renamed ? capture_json(renamed) : NULL;
}

/* Too costly for the overview. A capture that cannot be read just now is left out. */
static json_t *list_indexes(const Call *call, GError **error)
{
    const Site *site = call->request->site;
    if (site->is_mirror)
        return json_pack("{s:[]}", "indexes");
    g_autoptr(Store) store = store_open(site->store_directory, error);
    g_autoptr(GPtrArray) captures = store ? store_captures(store, error) : NULL;
    if (!captures)
        return NULL;
    json_t *list = json_array();
    for (unsigned i = 0; i < captures->len && !request_await_hang_up(call->request, 0); i++) {
        const CaptureInfo *capture = captures->pdata[i];
        g_autoptr(Trace) trace = trace_from_store(store, capture, NULL, site->images, NULL);
        IndexState state;
        if (!trace || !index_state(&(Timeline){store, capture, trace}, &state, NULL))
            continue;
        json_t *json = index_state_json(&state);
        json_object_set_new(json, "uuid", json_string(capture->uuid));
        json_array_append_new(list, json);
    }
    return json_pack("{s:o}", "indexes", list);
}

const Endpoint capture_endpoints[] = {
    {"GET", "captures", list_captures, NULL},
    {"GET", "captures/*", show_capture, NULL},
    {"DELETE", "captures/*", delete_capture, NULL},
    {"POST", "captures/*/rename", rename_capture, NULL},
    {"GET", "indexes", list_indexes, NULL},
    {0},
};
