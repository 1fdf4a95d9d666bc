#include "analysis/answers/fleet.h"

#include "analysis/answers/captures.h"
#include "analysis/position.h"
#include "storage/archive/format.h"
#include "storage/archive/mirror.h"

enum {
    EVENT_LIMIT = 500,
};

/* A manifest may hold anything, so each value is taken by its type and range. */
static const char *text_at(const json_t *object, const char *key)
{
    return json_text_at(object, key) ? json_text_at(object, key) : "";
}

static int64_t tamed(const json_t *number)
{
    return CLAMP(json_integer_value(number), 0, INT64_C(1) << 53);
}

static json_int_t count_at(const json_t *object, const char *key)
{
    return tamed(json_object_get(object, key));
}

static Moment moment_at(const json_t *object, const char *key)
{
    const json_t *at = json_object_get(object, key);
    return (Moment){tamed(json_array_get(at, 0)), tamed(json_array_get(at, 1)),
                    tamed(json_array_get(at, 2))};
}

static json_t *streams_of(const json_t *entry)
{
    json_t *list = json_array();
    size_t index;
    json_t *listed;
    StreamInfo stream;
    json_array_foreach (json_object_get(entry, "streams"), index, listed)
        if (listed_stream(listed, &stream))
            json_array_append_new(list, stream_json(&stream));
    return list;
}

static json_t *capture_of(const json_t *entry, const char *appliance)
{
    const json_t *losses = json_object_get(entry, "losses");
    int64_t lost = 0;
    for (size_t i = 0; i < json_array_size(losses); i++)
        lost = MIN(lost + count_at(json_array_get(losses, i), "bytes"), INT64_C(1) << 53);
    CaptureInfo capture = {
        .uuid = (char *)text_at(entry, "uuid"),
        .name = (char *)text_at(entry, "name"),
        .source = (char *)text_at(entry, "source"),
        .simulated = json_is_true(json_object_get(entry, "simulated")),
        .first = moment_at(entry, "first"),
        .last = moment_at(entry, "last"),
        .bytes = count_at(entry, "bytes"),
        .stored_bytes = count_at(entry, "stored_bytes"),
        .gaps = count_at(entry, "gaps") + json_array_size(losses),
    };
    const char *send = text_at(entry, "send");
    json_t *json = capture_json(&capture);
    json_object_update_new(
        json,
        json_pack("{s:o, s:s, s:s, s:b, s:b, s:{s:s, s:I, s:I, s:I}}", "streams", streams_of(entry),
                  "appliance", appliance, "own_name", text_at(entry, "own_name"), "was_recording",
                  json_is_true(json_object_get(entry, "recording")), "faults_partial",
                  json_is_true(json_object_get(entry, "events_partial")), "archive", "send",
                  g_str_equal(send, "pinned") || g_str_equal(send, "none") ? send : "all",
                  "archived_bytes", (json_int_t)capture.stored_bytes, "waiting_bytes",
                  count_at(entry, "waiting_bytes"), "lost_bytes", (json_int_t)lost));
    return json;
}

typedef struct Dated {
    int64_t wall_us;
    json_t *event;
} Dated;

static json_t *add_event(GArray *events, const json_t *capture, const char *kind, const char *text,
                         int64_t wall_us)
{
    json_t *event = json_pack("{s:s, s:s, s:o, s:O, s:O, s:O}", "kind", kind, "text", text, "time",
                              wall_time_json(wall_us), "capture", json_object_get(capture, "name"),
                              "own_name", json_object_get(capture, "own_name"), "appliance",
                              json_object_get(capture, "appliance"));
    g_array_append_val(events, ((Dated){wall_us, event}));
    return event;
}

static void add_events(GArray *events, const json_t *entry, const json_t *capture)
{
    size_t index;
    json_t *each;
    json_array_foreach (json_object_get(entry, "events"), index, each) {
        json_t *event = add_event(
            events, capture, g_str_equal(text_at(each, "kind"), "fault") ? "fault" : "violation",
            text_at(each, "text"), count_at(each, "wall_us"));
        Position position;
        if (json_is_true(json_object_get(each, "archived")) &&
            position_parse("", text_at(each, "position"), &position, NULL))
            json_object_update_new(event, json_pack("{s:I, s:s, s:s}", "id",
                                                    MIN(count_at(each, "id"), (json_int_t)INT8_MAX),
                                                    "buffer", text_at(each, "buffer"), "position",
                                                    position_text(position).text));
    }
    json_array_foreach (json_object_get(entry, "losses"), index, each) {
        g_autofree char *size = g_format_size(count_at(each, "bytes"));
        g_autofree char *text =
            g_strconcat(size, " of trace were deleted before they could be sent", NULL);
        add_event(events, capture, "loss", text, count_at(each, "to_us"));
    }
}

static int compare_latest_first(const void *left, const void *right)
{
    int64_t a = ((const Dated *)left)->wall_us;
    int64_t b = ((const Dated *)right)->wall_us;
    return (a < b) - (a > b);
}

/* Takes them. */
static json_t *latest_of(GArray *events)
{
    json_t *list = json_array();
    g_array_sort(events, compare_latest_first);
    for (unsigned i = 0; i < events->len; i++) {
        json_auto_t *event = g_array_index(events, Dated, i).event;
        if (i < EVENT_LIMIT)
            json_array_append(list, event);
    }
    return list;
}

json_t *fleet_json(Store *store, GError **error)
{
    json_auto_t *known = mirror_appliances(store, error);
    if (!known)
        return NULL;
    json_t *captures = json_array();
    json_t *appliances = json_array();
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(Dated));
    size_t index;
    json_t *appliance;
    json_array_foreach (known, index, appliance) {
        const char *name = json_text_at(appliance, "name");
        const json_t *entries = json_object_get(appliance, "captures");
        for (size_t i = 0; i < json_array_size(entries); i++) {
            json_t *capture = capture_of(json_array_get(entries, i), name);
            add_events(events, json_array_get(entries, i), capture);
            json_array_append_new(captures, capture);
        }
        json_array_append_new(appliances,
                              json_pack("{s:s, s:o, s:s*}", "name", name, "last_heard",
                                        wall_time_json(json_number_at(appliance, "heard_us")),
                                        "problem", json_text_at(appliance, "problem")));
    }
    return json_pack("{s:o, s:{s:s, s:o, s:i, s:o}}", "captures", captures, "fleet", "url",
                     mirror_url(store), "appliances", appliances, "event_count", events->len,
                     "events", latest_of(events));
}
