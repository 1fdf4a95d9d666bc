/* The routes that ask about a capture's trace. */
#include "analysis/answers/profile.h"
#include "analysis/answers/search.h"
#include "analysis/index/indexer.h"
#include "web/api_inquiry.h"

enum {
    DEFAULT_ROWS = 1000,
    ROWS_LIMIT = 20000,
    CALLERS_OF_EACH = 20,
};

/* Keeps the texts of a request's parameters until it is cleared. */
typedef struct Asking {
    const Request *request;
    GPtrArray *texts;
    ApiInquiry inquiry;
} Asking;

static void asking_clear(Asking *asking)
{
    g_clear_pointer(&asking->texts, g_ptr_array_unref);
    api_inquiry_clear(&asking->inquiry);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Asking, asking_clear)

static bool asking_open(Asking *asking, const Call *call, const Timeline *timeline,
                        const char *prefix, GError **error)
{
    *asking = (Asking){call->request, g_ptr_array_new_with_free_func(g_free), {0}};
    return api_inquiry_open(&asking->inquiry, call->request, timeline, prefix, error);
}

static char *text_of(Asking *asking, const char *key)
{
    char *text = request_text(asking->request, key);
    g_ptr_array_add(asking->texts, text);
    return text;
}

static bool flag_of(Asking *asking, const char *key)
{
    const char *text = text_of(asking, key);
    return text && !g_str_equal(text, "0") && g_ascii_strcasecmp(text, "false");
}

static void cut_list(json_t *owner, const char *key, size_t rows)
{
    json_t *list = json_object_get(owner, key);
    if (json_array_size(list) > rows)
        json_object_set_new(owner, "more", json_true());
    while (json_array_size(list) > rows)
        json_array_remove(list, json_array_size(list) - 1);
}

/* Of a profile or a comparison. Where tasks go by context ID, there is no end to them. */
static json_t *cut_rows(json_t *answer, size_t functions)
{
    cut_list(answer, "functions", functions);
    cut_list(answer, "interrupts", DEFAULT_ROWS);
    cut_list(answer, "tasks", DEFAULT_ROWS);
    return answer;
}

static json_t *take_profile(const Call *call, const Timeline *timeline, const char *prefix,
                            const char *top, GError **error)
{
    g_auto(Asking) asking = {0};
    if (!asking_open(&asking, call, timeline, prefix, error))
        return NULL;
    ProfileText text = {text_of(&asking, "function"), text_of(&asking, "task"), top,
                        flag_of(&asking, "callers")};
    json_t *profile = profile_json(asking.inquiry.analysis, asking.inquiry.scope, &text, error);
    size_t edges = text.function ? DEFAULT_ROWS : CALLERS_OF_EACH;
    size_t index;
    json_t *function;
    json_array_foreach (json_object_get(profile, "functions"), index, function) {
        cut_list(function, "callers", edges);
        cut_list(function, "callees", edges);
    }
    return profile;
}

static json_t *api_profile(const Call *call, GError **error)
{
    uint64_t top = DEFAULT_ROWS;
    if (!request_number(call->request, "top", ROWS_LIMIT, &top, error))
        return NULL;
    g_autofree char *top_text = g_strdup_printf("%" PRIu64, top);
    return cut_rows(take_profile(call, &call->timeline, "", top_text, error), top);
}

static json_t *api_compare(const Call *call, GError **error)
{
    uint64_t top = DEFAULT_ROWS;
    if (!request_number(call->request, "top", ROWS_LIMIT, &top, error))
        return NULL;
    g_autoptr(Store) store = store_open(call->request->site->store_directory, error);
    g_autofree char *name = request_text(call->request, "compare");
    g_autoptr(CaptureInfo) capture =
        store ? store_find_whole(store, name ? name : call->name, error) : NULL;
    g_autoptr(Trace) trace =
        capture ? trace_from_store(store, capture, NULL, call->request->site->images, error) : NULL;
    if (!trace)
        return NULL;
    trace->reader = call->timeline.trace->reader;
    json_auto_t *base = take_profile(call, &call->timeline, "", NULL, error);
    json_auto_t *other =
        base ? take_profile(call, &(Timeline){store, capture, trace}, "compare-", NULL, error)
             : NULL;
    return other ? cut_rows(profile_comparison(base, other), top) : NULL;
}

static json_t *api_search(const Call *call, GError **error)
{
    g_auto(Asking) asking = {0};
    if (!asking_open(&asking, call, &call->timeline, "", error))
        return NULL;
    SearchText text = {
        .function = text_of(&asking, "function"),
        .exception = text_of(&asking, "exception"),
        .address = text_of(&asking, "address"),
        .text = text_of(&asking, "text"),
        .data_address = text_of(&asking, "data-address"),
        .data_value = text_of(&asking, "data-value"),
        .fault = flag_of(&asking, "fault"),
        .gap = flag_of(&asking, "gap"),
        .longest = text_of(&asking, "longest"),
        .latest = text_of(&asking, "latest"),
        .count = text_of(&asking, "count"),
        .after = text_of(&asking, "after"),
        .before = text_of(&asking, "before"),
        .backwards = flag_of(&asking, "backwards"),
        .stack = flag_of(&asking, "stack"),
    };
    return search_json(asking.inquiry.analysis, asking.inquiry.scope, &text, error);
}

static json_t *api_stack(const Call *call, GError **error)
{
    g_auto(Asking) asking = {0};
    return asking_open(&asking, call, &call->timeline, "", error)
               ? stack_json(asking.inquiry.analysis, asking.inquiry.scope, text_of(&asking, "at"),
                            error)
               : NULL;
}

static json_t *api_before(const Call *call, GError **error)
{
    g_auto(Asking) asking = {0};
    if (!asking_open(&asking, call, &call->timeline, "", error))
        return NULL;
    BeforeText text = {text_of(&asking, "at"), text_of(&asking, "calls"),
                       text_of(&asking, "lines")};
    return before_json(asking.inquiry.analysis, asking.inquiry.scope, &text, error);
}

static json_t *api_index(const Call *call, GError **error)
{
    IndexState state;
    return index_state(&call->timeline, &state, error) ? index_state_json(&state) : NULL;
}

const Endpoint question_endpoints[] = {
    {"GET", "captures/*/profile", api_profile, NULL},
    {"GET", "captures/*/compare", api_compare, NULL},
    {"GET", "captures/*/search", api_search, NULL},
    {"GET", "captures/*/stack", api_stack, NULL},
    {"GET", "captures/*/before", api_before, NULL},
    {"GET", "captures/*/index", api_index, NULL},
    {0},
};
