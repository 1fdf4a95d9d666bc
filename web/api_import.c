/* The routes that make a capture: from an upload, or from another's source bytes. */
#include "analysis/answers/captures.h"
#include "base/log.h"
#include "recorder/import.h"
#include "recorder/reframe.h"
#include "storage/bundle.h"
#include "web/api.h"

enum {
    NOTICE_LIMIT = 20,
};

/* Makes the capture of that name, which does not exist yet. */
typedef bool (*Maker)(const Call *call, Store *store, const char *name, GError **error);

static bool read_port(const Request *request, Framing *framing, WiringOptions *wiring,
                      GError **error)
{
    uint64_t manchester = 0;
    const char *name = request_peek(request, "framing");
    *framing = FRAMING_AUTO;
    bool valid = request_number(request, "manchester", 1, &manchester, error) &&
                 (!name || framing_from_name(name, framing, error));
    *wiring = (WiringOptions){request_peek(request, "swo"),
                              request_peek(request, "baud"),
                              manchester,
                              request_peek(request, "pins"),
                              request_peek(request, "ctl"),
                              request_peek(request, "port")};
    return valid;
}

static bool is_abandoned(const void *request)
{
    return request_await_hang_up(request, 0);
}

static bool import_bundle(Store *store, const char *path, const char *name, const Target *target,
                          GError **error)
{
    return (!target->images->len ||
            error_usage(error, "%s: a bundle has its own firmware; attach another afterwards",
                        path)) &&
           bundle_import(store, path, name, error);
}

static bool import_upload(const Call *call, Store *store, const char *name, GError **error)
{
    const Request *request = call->request;
    g_autofree char *path = request->form ? form_trace_path(request->form) : NULL;
    if (!path)
        return error_usage(error, "import: no trace was sent; send it as curl -F trace=@FILE does");
    g_autoptr(Target) target = target_new();
    g_autofree char *label = form_reword(request->form, path);
    g_autofree char *source = g_strconcat("upload:", label, NULL);
    ImportOptions options = {.path = path,
                             .target = target,
                             .source = source,
                             .is_confined = true,
                             .reader = {is_abandoned, request}};
    return read_port(request, &options.framing, &options.wiring, error) &&
           form_add_images(request->form, target, error) &&
           (bundle_recognize(path)
                ? import_bundle(store, path, name, target, error)
                : import_to_store(&options, store_directory(store), name, error));
}

static bool frame_again(const Call *call, Store *store, const char *name, GError **error)
{
    g_autoptr(Target) unchanged = target_new();
    ReframeOptions options = {call->name, name, .target = unchanged};
    return read_port(call->request, &options.framing, &options.wiring, error) &&
           reframe(store, &options, error);
}

static char *reworded(const Request *request, const char *message)
{
    return request->form ? form_reword(request->form, message) : g_strdup(message);
}

static json_t *made_json(const Request *request, const CaptureInfo *capture,
                         const GPtrArray *notices)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < MIN(notices->len, NOTICE_LIMIT); i++) {
        g_autofree char *notice = reworded(request, notices->pdata[i]);
        json_array_append_new(list, json_foreign_text(notice));
    }
    json_t *json = capture_json(capture);
    json_object_set_new(json, "notices", list);
    return json;
}

/* The capture is made whole or not at all. */
static json_t *make(const Call *call, Maker maker, GError **error)
{
    const Request *request = call->request;
    const char *name = request_peek(request, "name");
    g_autoptr(Store) store = capture_name_check(name ? name : "", error)
                                 ? store_open(request->site->store_directory, error)
                                 : NULL;
    g_autoptr(CaptureInfo) existing = store ? store_find_capture(store, name, NULL) : NULL;
    if (existing)
        error_as(error, ERROR_BUSY, "capture '%s': it exists; choose another name", name);
    if (!store || existing)
        return NULL;

    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) notices = g_ptr_array_new_with_free_func(g_free);
    log_divert(notices);
    bool is_made = maker(call, store, name, &cause);
    log_divert(NULL);
    g_autoptr(CaptureInfo) capture = store_find_capture(store, name, is_made ? error : NULL);
    if (is_made)
        return capture ? made_json(request, capture, notices) : NULL;
    if (capture && !error_is(cause, ERROR_BUSY))
        store_delete_capture(store, capture, NULL);

    /* A file that cannot be understood is the request's fault. */
    g_autofree char *message = reworded(request, cause->message);
    bool is_ours = error_is(cause, ERROR_NO_SPACE) || error_is(cause, ERROR_BUSY);
    error_as(error, is_ours ? cause->code : ERROR_USAGE, "%s", message);
    return NULL;
}

static json_t *api_import(const Call *call, GError **error)
{
    return make(call, import_upload, error);
}

static json_t *api_reframe(const Call *call, GError **error)
{
    return make(call, frame_again, error);
}

const Endpoint import_endpoints[] = {
    {"POST", "imports", api_import, NULL},
    {"POST", "captures/*/reframe", api_reframe, NULL},
    {0},
};
