/* Takes in the records of another capture, none of which is trusted. */
#include "storage/record.h"
#include "storage/writer_private.h"

enum {
    STREAM_LIMIT = 4096,
};

/* It leaves room to go on recording. */
#define NUMBER_LIMIT (UINT64_C(1) << 59)

/* Moves a stream on to that offset. NULL if it is past it, or the place is none. */
static OpenStream *skip_to(Writer *writer, const char *buffer, int64_t id, uint64_t offset)
{
    if (!buffer || id < 0 || id > INT8_MAX || offset > NUMBER_LIMIT)
        return NULL;
    OpenStream *stream = writer_stream(writer, buffer, (int)id);
    if (offset < stream->offset || writer->streams->len > STREAM_LIMIT)
        return NULL;
    stream->offset = offset;
    return stream;
}

/* Takes on the moment and the places of another capture's record. */
static bool follow(Writer *writer, const json_t *record)
{
    Moment at = record_moment(&(Record){.json = (json_t *)record});
    bool fits = record_is_in_range(record) && at.source_bytes >= writer->now.source_bytes &&
                at.source_bytes <= NUMBER_LIMIT && (uint64_t)at.elapsed_us <= NUMBER_LIMIT &&
                at.wall_us >= 0;
    size_t index;
    json_t *place;
    json_array_foreach (json_object_get(record, "places"), index, place)
        fits = fits && skip_to(writer, json_string_value(json_array_get(place, 0)),
                               json_integer_value(json_array_get(place, 1)),
                               json_integer_value(json_array_get(place, 2)));
    if (fits) {
        writer->now = at;
        writer->recorded_bytes = at.source_bytes;
    }
    return fits;
}

static bool refuse_record(const Writer *writer, GError **error)
{
    if (writer->streams->len > STREAM_LIMIT)
        return error_fail(error,
                          "capture '%s': it would have over %d streams; import its file one "
                          "--buffer at a time, and export those",
                          writer->capture->name, STREAM_LIMIT);
    return error_fail(error,
                      "capture '%s': a record for it is out of order or range; export it again",
                      writer->capture->name);
}

bool writer_take_origin(Writer *writer, const json_t *origin, GError **error)
{
    if (!follow(writer, origin))
        return refuse_record(writer, error);
    writer->capture->last = writer->now;
    writer->broken_bytes = writer->now.source_bytes;
    writer->target = g_strdup(json_text_at(origin, "target"));
    writer->target_us = json_number_at(origin, "target_us");
    return true;
}

bool writer_replay(Writer *writer, const json_t *record, GBytes *bytes, GError **error)
{
    OpenStream *stream =
        bytes ? skip_to(writer, json_text_at(record, "buffer"), json_number_at(record, "id"),
                        json_number_at(record, "offset"))
              : NULL;
    if ((bytes &&
         (!stream || json_number_at(record, "size") != (int64_t)g_bytes_get_size(bytes))) ||
        !follow(writer, record))
        return refuse_record(writer, error);
    if (stream)
        stream->offset += g_bytes_get_size(bytes);
    json_t *copy = json_deep_copy(record);
    json_object_del(copy, "frame");
    return writer_put(
        writer,
        (Job){JOB_RECORD, copy, .plain = bytes ? g_bytes_unref_to_array(g_bytes_ref(bytes)) : NULL},
        error);
}
