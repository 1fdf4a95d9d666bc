#include "analysis/answers/captures.h"

#include "analysis/answers/fleet.h"
#include "storage/archive/standing.h"

json_t *wall_time_json(int64_t wall_us)
{
    g_autoptr(GDateTime) second = g_date_time_new_from_unix_utc(wall_us / G_USEC_PER_SEC);
    if (!wall_us || !second)
        return json_null();
    g_autoptr(GDateTime) time = g_date_time_add(second, wall_us % G_USEC_PER_SEC);
    g_autofree char *text = g_date_time_format_iso8601(time);
    return json_string(text);
}

json_t *capture_json(const CaptureInfo *capture)
{
    return json_pack(
        "{s:s, s:I, s:I, s:I, s:s, s:s, s:b, s:b, s:o, s:o, s:f}", "name", capture->name, "bytes",
        (json_int_t)capture->bytes, "stored_bytes", (json_int_t)capture->stored_bytes, "gaps",
        (json_int_t)capture->gaps, "uuid", capture->uuid, "source", capture->source, "simulated",
        capture->simulated, "recording", capture->recording, "first_time",
        wall_time_json(capture->first.wall_us), "last_time", wall_time_json(capture->last.wall_us),
        "seconds", (double)(capture->last.elapsed_us - capture->first.elapsed_us) / G_USEC_PER_SEC);
}

json_t *stream_json(const StreamInfo *stream)
{
    return json_pack("{s:i, s:s, s:I, s:I}", "id", stream->id, "buffer", stream->buffer, "begin",
                     (json_int_t)stream->begin, "end", (json_int_t)stream->end);
}

json_t *captures_json(Store *store, GError **error)
{
    if (store_is_mirror(store))
        return fleet_json(store, error);
    g_autoptr(GPtrArray) captures = store_captures(store, error);
    if (!captures)
        return NULL;
    json_auto_t *list = json_array();
    for (unsigned i = 0; i < captures->len; i++) {
        g_autoptr(GPtrArray) streams = store_streams(store, captures->pdata[i], error);
        if (!streams)
            return NULL;
        json_t *array = json_array();
        for (unsigned j = 0; j < streams->len; j++)
            json_array_append_new(array, stream_json(streams->pdata[j]));
        json_t *json = capture_json(captures->pdata[i]);
        json_object_set_new(json, "streams", array);
        json_object_set_new(json, "archive", standing_json(store, captures->pdata[i]));
        json_array_append_new(list, json);
    }
    return json_pack("{s:O}", "captures", list);
}

json_t *trace_streams_json(Trace *trace, GError **error)
{
    json_auto_t *list = json_array();
    for (unsigned i = 0; i < trace->streams->len; i++) {
        const StreamInfo *stream = trace->streams->pdata[i];
        const Setup *setup = trace_setup(trace, stream, stream->end, error);
        if (!setup)
            return NULL;
        const Protocol *protocol = setup->unit.protocol;
        json_t *json = stream_json(stream);
        json_object_update_new(
            json, json_pack("{s:s?, s:b, s:b, s:o*}", "protocol", protocol ? protocol->name : NULL,
                            "detected", setup->guessed, "has_code", !code_map_is_empty(setup->code),
                            "problem", json_foreign_text(setup->why_not)));
        json_array_append_new(list, json);
    }
    return json_incref(list);
}

bool captures_verify(Store *store, Verdict *verdict, GError **error)
{
    if (!store_verify(store, verdict, error))
        return false;
    for (unsigned i = 0; i < verdict->targets->len; i++) {
        g_autoptr(GError) problem = NULL;
        g_autoptr(Target) target = target_from_text(verdict->targets->pdata[i], &problem);
        for (unsigned j = 0; !problem && j < target->images->len; j++) {
            const ImageSpec *spec = target->images->pdata[j];
            g_autoptr(GBytes) content = store_get_image(store, spec->hash ? spec->hash : "", NULL);
            if (!content)
                error_fail(&problem, "%s: the store's copy is missing; restore images/%s",
                           spec->name, spec->hash ? spec->hash : "");
        }
        if (problem)
            g_ptr_array_add(verdict->problems, g_strdup(problem->message));
    }
    return true;
}
