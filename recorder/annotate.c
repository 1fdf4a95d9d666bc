#include "recorder/annotate.h"

#include "analysis/answers/captures.h"
#include "base/number.h"
#include "recorder/description.h"

bool window_parse(const char *before, const char *after, Window *window, GError **error)
{
    *window = (Window){DEFAULT_BEFORE_US, DEFAULT_AFTER_US};
    return (!before || number_parse_duration("--before", before, &window->before_us, error)) &&
           (!after || number_parse_duration("--after", after, &window->after_us, error));
}

json_t *annotation_new(const char *kind, const Point *point, const char *text)
{
    json_t *note = note_new(kind, &point->moment);
    json_object_update_new(
        note, json_pack("{s:O*, s:o*}", "places", point->places, "text", json_foreign_text(text)));
    return note;
}

/* The stream that the note was made in, if it was made in one. */
static const StreamInfo *stream_of(const Timeline *timeline, const json_t *note)
{
    const json_t *place = json_object_get(note, "place");
    for (unsigned i = 0; place && i < timeline->trace->streams->len; i++) {
        const StreamInfo *stream = timeline->trace->streams->pdata[i];
        if (stream->id == json_number_at(place, "id") &&
            g_strcmp0(stream->buffer, json_text_at(place, "buffer")) == 0)
            return stream;
    }
    return NULL;
}

void annotation_pin(const Timeline *timeline, Shelf *shelf, json_t *note, Window window)
{
    const StreamInfo *stream = stream_of(timeline, note);
    ChunkInfo chunk = {0};
    if (stream)
        store_find_chunk(timeline->store, stream,
                         json_number_at(json_object_get(note, "place"), "offset"), &chunk, NULL);
    int64_t at_us = note_moment(note).elapsed_us;
    shelf_pin(shelf, note, chunk.pack, at_us - window.before_us, at_us + window.after_us);
}

static json_t *places_json(const json_t *places)
{
    json_t *list = json_array();
    size_t index;
    json_t *place;
    json_array_foreach (places, index, place)
        json_array_append_new(list, json_pack("{s:O, s:O, s:O}", "buffer", json_array_get(place, 0),
                                              "id", json_array_get(place, 1), "offset",
                                              json_array_get(place, 2)));
    return list;
}

static json_t *time_near(Moment at, int64_t elapsed_us)
{
    return wall_time_json(at.wall_us + elapsed_us - at.elapsed_us);
}

static json_t *shown(const json_t *note, const Shelf *shelf)
{
    static const char *const plain_keys[] = {"id",    "type",  "text",  "trigger", "cause",
                                             "count", "bytes", "place", "refused", "violation"};
    json_t *json = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(plain_keys); i++)
        json_object_set(json, plain_keys[i], json_object_get(note, plain_keys[i]));
    Moment at = note_moment(note);
    const json_t *pin = json_object_get(note, "pin");
    json_object_set_new(json, "time", wall_time_json(at.wall_us));
    json_object_set_new(json, "places", places_json(json_object_get(note, "places")));
    json_object_set_new(json, "pinned", json_boolean(pin));
    if (pin)
        json_object_set_new(
            json, "pin",
            json_pack(
                "{s:o, s:o, s:b, s:b}", "since", time_near(at, json_number_at(pin, "from_us")),
                "until", time_near(at, json_number_at(pin, "to_us")), "shortened",
                json_is_true(json_object_get(pin, "shortened")), "holds_trace",
                shelf_holds(shelf, json_number_at(pin, "from_us"), json_number_at(pin, "to_us"))));
    if (json_object_get(note, "to_us"))
        json_object_set_new(json, "until", time_near(at, json_number_at(note, "to_us")));
    return json;
}

json_t *annotations_json(const Timeline *timeline, GError **error)
{
    g_autoptr(Notes) notes = notes_read(timeline->store, timeline->capture, error);
    g_auto(Shelf) shelf = {0};
    if (!notes || !shelf_load(timeline->store, timeline->capture, notes, &shelf, error))
        return NULL;
    json_auto_t *all = notes_list(notes);
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(all); i++)
        json_array_append_new(list, shown(json_array_get(all, i), &shelf));
    return json_pack("{s:o, s:I, s:I}", "notes", list, "pinned_bytes",
                     (json_int_t)shelf.pinned_size, "pin_budget", (json_int_t)shelf.pin_budget);
}

json_t *annotation_add(const Timeline *timeline, json_t *note, const Window *window, GError **error)
{
    json_auto_t *owned = note;
    if (json_string_length(json_object_get(note, "text")) > NOTE_TEXT_LIMIT) {
        error_usage(error, "the note's text: over %d bytes; shorten it", NOTE_TEXT_LIMIT);
        return NULL;
    }
    g_autoptr(Notes) notes = notes_edit(timeline->store, timeline->capture, error);
    g_auto(Shelf) shelf = {0};
    if (!notes || !shelf_load(timeline->store, timeline->capture, notes, &shelf, error))
        return NULL;
    if (window)
        annotation_pin(timeline, &shelf, note, *window);
    if (json_object_get(note, "refused")) {
        error_as(
            error, ERROR_NO_SPACE,
            "capture '%s': pinned trace has filled its budget; unpin some, or raise pinned-size",
            timeline->capture->name);
        return NULL;
    }
    return notes_add(notes, note, error) && notes_save(notes, error) ? shown(note, &shelf) : NULL;
}

json_t *annotate_bookmark(const Timeline *timeline, const Point *point, const char *text,
                          GError **error)
{
    return annotation_add(timeline, annotation_new("bookmark", point, text), NULL, error);
}

json_t *annotation_new_pin(const Point *point, const char *text)
{
    json_t *note = annotation_new("trigger", point, text);
    json_object_set_new(note, "cause", json_string("request"));
    return note;
}

json_t *annotate_pin(const Timeline *timeline, const Point *point, const char *text, Window window,
                     GError **error)
{
    return annotation_add(timeline, annotation_new_pin(point, text), &window, error);
}

json_t *annotate_firmware(const Timeline *timeline, const Period *period, Target *target,
                          GError **error)
{
    if (!description_store_images(timeline->store, target, error))
        return NULL;
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < target->images->len && names->len < NOTE_TEXT_LIMIT / 2; i++) {
        g_autofree char *name =
            g_filename_display_basename(((const ImageSpec *)target->images->pdata[i])->name);
        g_string_append_printf(names, "%s%s", i ? ", " : "", name);
    }
    if (!target->images->len)
        g_string_assign(names, "corrected description");
    g_autofree char *text = target_to_text(target);
    Point from = period->from.places ? period->from : (Point){timeline->capture->first, NULL};
    json_t *note = annotation_new("firmware", &from, names->str);
    json_object_update_new(note, json_pack("{s:s, s:O*, s:O*, s:I}", "target", text, "from",
                                           from.places, "to", period->to.places, "made_us",
                                           (json_int_t)timeline_now(timeline).elapsed_us));
    if (period->to.places)
        json_object_set_new(note, "to_us", json_integer(period->to.moment.elapsed_us));
    return annotation_add(timeline, note, NULL, error);
}

static json_t *change(const Timeline *timeline, const char *number, bool removes, GError **error)
{
    uint64_t id;
    g_autoptr(Notes) notes = number_parse("note", number, INT64_MAX, &id, error)
                                 ? notes_edit(timeline->store, timeline->capture, error)
                                 : NULL;
    json_auto_t *note = notes ? json_deep_copy(notes_find(notes, (int64_t)id, error)) : NULL;
    if (!note)
        return NULL;
    json_object_del(note, "pin");
    if (removes)
        notes_remove(notes, (int64_t)id);
    else
        notes_put(notes, note);
    return notes_save(notes, error) ? shown(note, NULL) : NULL;
}

json_t *annotate_unpin(const Timeline *timeline, const char *number, GError **error)
{
    return change(timeline, number, false, error);
}

json_t *annotate_delete(const Timeline *timeline, const char *number, GError **error)
{
    return change(timeline, number, true, error);
}
