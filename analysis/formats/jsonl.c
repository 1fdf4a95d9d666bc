/* An event a line, as JSON. */
#include "analysis/formats/event_json.h"
#include "analysis/formats/format.h"
#include "analysis/listing/listing.h"

enum {
    CACHE_SIZE = 32768,
};

/* A range's line differs from run to run only in its end, so the start is made once. */
typedef struct CachedRange {
    unsigned view;
    Range range;
    char *text;
} CachedRange;

typedef struct Jsonl {
    const StreamInfo *stream;
    Listing *listing;
    uint64_t local_time;
    CachedRange cache[CACHE_SIZE];
} Jsonl;

static void *jsonl_open(void)
{
    Jsonl *jsonl = g_new0(Jsonl, 1);
    jsonl->listing = listing_new();
    return jsonl;
}

static void jsonl_close(void *state)
{
    Jsonl *jsonl = state;
    for (size_t i = 0; i < CACHE_SIZE; i++)
        g_free(jsonl->cache[i].text);
    listing_free(jsonl->listing);
    g_free(jsonl);
}

static void jsonl_resume(void *state, const Setup *setup, const Context *context,
                         const Event *last G_GNUC_UNUSED)
{
    Jsonl *jsonl = state;
    jsonl->stream = setup->stream;
    listing_enter(jsonl->listing, setup, context);
}

/* The object without its closing brace. */
static char *line_start(Jsonl *jsonl, const Event *event)
{
    json_auto_t *json = event_json(event);
    json_object_set_new(json, "id", json_integer(jsonl->stream->id));
    if (*jsonl->stream->buffer)
        json_object_set_new(json, "buffer", json_string(jsonl->stream->buffer));
    if (event->type == EVENT_RANGE)
        json_object_update_new(json, place_json(listing_place(jsonl->listing, event->range.start)));
    if (event->type == EVENT_PC_SAMPLE && !(event->flags & EVENT_NO_ADDRESS))
        json_object_update_new(json, place_json(listing_place(jsonl->listing, event->pc_sample)));
    if (event->type == EVENT_LOCAL_TIMESTAMP)
        json_object_set_new(json, "value",
                            json_hex(jsonl->local_time += event->local_timestamp.delta));
    char *text = json_dumps(json, JSON_COMPACT);
    text[strlen(text) - 1] = '\0';
    return text;
}

static const char *range_line_start(Jsonl *jsonl, const Event *event)
{
    const Range *range = &event->range;
    CachedRange *cached = &jsonl->cache[(range->start / 2 + range->count * 977u) % CACHE_SIZE];
    unsigned view = listing_view(jsonl->listing);
    if (cached->view != view || cached->range.start != range->start ||
        cached->range.count != range->count || cached->range.isa != range->isa ||
        cached->range.branch != range->branch) {
        g_free(cached->text);
        *cached = (CachedRange){view, *range, line_start(jsonl, event)};
    }
    return cached->text;
}

static void append_number(GString *out, const char *key, uint64_t value)
{
    char digits[24];
    g_string_append(out, key);
    g_string_append_len(out, digits, snprintf(digits, sizeof digits, "%" PRIu64, value));
}

static void jsonl_add(void *state, const Event *event, GString *out)
{
    Jsonl *jsonl = state;
    if (event->type == EVENT_RANGE) {
        g_string_append(out, range_line_start(jsonl, event));
        if (event->range.branch != BRANCH_NONE)
            g_string_append(out,
                            event->flags & EVENT_TAKEN ? ",\"taken\":true" : ",\"taken\":false");
    } else {
        g_autofree char *start = line_start(jsonl, event);
        g_string_append(out, start);
    }
    if (event->flags & EVENT_TIMED)
        append_number(out, ",\"cycles\":", event->cycles);
    if (event->flags & EVENT_UNCOMMITTED)
        g_string_append(out, ",\"uncommitted\":true");
    if (event->flags & EVENT_UNSYNCED)
        g_string_append(out, ",\"unsynced\":true");
    append_number(out, ",\"offset\":", event->offset);
    g_string_append(out, "}\n");
}

const Format jsonl_format = {jsonl_open, jsonl_close, jsonl_resume, jsonl_add,
                             .job_size = 32 << 10};
