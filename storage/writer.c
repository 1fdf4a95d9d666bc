#include "storage/store_private.h"
#include "storage/writer_private.h"

enum {
    ARRIVAL_SPACING_US = 100000,
};

void open_stream_free(void *pointer)
{
    OpenStream *stream = pointer;
    g_free(stream->buffer);
    g_byte_array_unref(stream->pending);
    g_array_unref(stream->arrivals);
    g_free(stream);
}

OpenStream *writer_stream(Writer *writer, const char *buffer, int id)
{
    for (unsigned i = 0; i < writer->streams->len; i++) {
        OpenStream *stream = writer->streams->pdata[i];
        if (stream->id == id && g_str_equal(stream->buffer, buffer))
            return stream;
    }
    OpenStream *stream = g_new(OpenStream, 1);
    *stream = (OpenStream){g_strdup(buffer), id, 0, g_byte_array_new(),
                           g_array_new(false, false, sizeof(Arrival))};
    g_ptr_array_add(writer->streams, stream);
    return stream;
}

static json_t *place_of(const OpenStream *stream)
{
    return json_pack("[s, i, I]", stream->buffer, stream->id, (json_int_t)stream->offset);
}

json_t *writer_places(const Writer *writer, const char *buffer)
{
    json_t *array = json_array();
    for (unsigned i = 0; i < writer->streams->len; i++) {
        const OpenStream *stream = writer->streams->pdata[i];
        if (stream->id != SOURCE_STREAM_ID && (!buffer || g_str_equal(stream->buffer, buffer)))
            json_array_append_new(array, place_of(stream));
    }
    return array;
}

bool writer_mark_break(Writer *writer, GapReason reason, GError **error)
{
    bool is_marked = writer->broken_bytes == writer->now.source_bytes;
    writer->broken_bytes = writer->now.source_bytes;
    return is_marked || writer_gap(writer, NULL, reason, 0, error);
}

const CaptureInfo *writer_capture(const Writer *writer)
{
    return writer->capture;
}

void writer_set_limits(Writer *writer, const Limits *limits)
{
    writer->chunk_size = MIN(CHUNK_SIZE, pack_size_within(limits));
    scribe_set_limits(writer->scribe, limits);
}

Moment writer_now(const Writer *writer)
{
    return writer->now;
}

Moment writer_last_trace(const Writer *writer)
{
    return writer->last_trace;
}

void writer_backdate(Writer *writer, int64_t wall_us)
{
    writer->now.wall_us = wall_us;
}

char **writer_target(Writer *writer, GError **error)
{
    return store_target_ahead(writer->store, writer->capture, writer->target, writer->target_us,
                              error);
}

void writer_arrive(Writer *writer, size_t size, int64_t monotonic_us, int64_t wall_us)
{
    writer->now.source_bytes += size;
    writer->now.elapsed_us = MAX(writer->now.elapsed_us, monotonic_us + writer->clock_offset);
    writer->now.wall_us = wall_us;
}

bool writer_put(Writer *writer, Job job, GError **error)
{
    job.elapsed_us = MAX(job.elapsed_us, writer->now.elapsed_us);
    job_queue_put(scribe_queue(writer->scribe), job);
    return scribe_check(writer->scribe, error);
}

/* Takes the fields, and a chunk's bytes. */
static bool write_record(Writer *writer, const char *type, json_t *fields, GByteArray *bytes,
                         GError **error)
{
    json_t *json = record_json_new(type, &writer->now);
    json_object_update_new(json, fields);
    writer->recorded_bytes = writer->now.source_bytes;
    return writer_put(writer, (Job){JOB_RECORD, json, .plain = bytes}, error);
}

static bool write_chunk(Writer *writer, OpenStream *stream, GError **error)
{
    GByteArray *bytes = stream->pending;
    if (!bytes->len)
        return true;
    json_t *arrivals = json_array();
    for (unsigned i = 0; i < stream->arrivals->len; i++) {
        const Arrival *arrival = &g_array_index(stream->arrivals, Arrival, i);
        json_array_append_new(
            arrivals,
            json_pack("[i, I, I]", arrival->within,
                      (json_int_t)(writer->now.source_bytes - arrival->moment.source_bytes),
                      (json_int_t)(writer->now.elapsed_us - arrival->moment.elapsed_us)));
    }
    json_t *fields =
        json_pack("{s:s, s:i, s:I, s:I, s:o}", "buffer", stream->buffer, "id", stream->id, "offset",
                  (json_int_t)stream->offset, "size", (json_int_t)bytes->len, "arrivals", arrivals);
    stream->offset += bytes->len;
    stream->pending = job_queue_spare_array(scribe_queue(writer->scribe));
    g_array_set_size(stream->arrivals, 0);
    return write_record(writer, "chunk", fields, bytes, error);
}

static bool write_all_chunks(Writer *writer, GError **error)
{
    for (unsigned i = 0; i < writer->streams->len; i++)
        if (!write_chunk(writer, writer->streams->pdata[i], error))
            return false;
    return true;
}

/* A port that idles delivers bytes which make no chunk. They count too. */
static bool flush(Writer *writer, GError **error)
{
    return write_all_chunks(writer, error) &&
           (writer->recorded_bytes == writer->now.source_bytes ||
            write_record(writer, "progress", json_object(), NULL, error));
}

static bool append(Writer *writer, OpenStream *stream, const uint8_t *bytes, size_t size,
                   GError **error)
{
    while (size) {
        GArray *arrivals = stream->arrivals;
        if (!arrivals->len ||
            writer->now.elapsed_us >=
                g_array_index(arrivals, Arrival, arrivals->len - 1).moment.elapsed_us +
                    ARRIVAL_SPACING_US)
            g_array_append_vals(arrivals, &(Arrival){stream->pending->len, writer->now}, 1);
        size_t part = MIN(size, writer->chunk_size - MIN(writer->chunk_size, stream->pending->len));
        g_byte_array_append(stream->pending, bytes, part);
        bytes += part;
        size -= part;
        if (stream->pending->len >= writer->chunk_size && !write_chunk(writer, stream, error))
            return false;
    }
    return true;
}

bool writer_append(Writer *writer, const char *buffer, int id, const uint8_t *bytes, size_t size,
                   GError **error)
{
    writer->last_trace = writer->now;
    return append(writer, writer_stream(writer, buffer, id), bytes, size, error);
}

bool writer_keep_source(Writer *writer, const char *buffer, const uint8_t *bytes, size_t size,
                        GError **error)
{
    OpenStream *stream = writer_stream(writer, buffer, SOURCE_STREAM_ID);
    uint64_t offset = writer->now.source_bytes - size;
    if (stream->offset + stream->pending->len != offset) {
        if (!write_chunk(writer, stream, error))
            return false;
        stream->offset = offset;
    }
    return append(writer, stream, bytes, size, error);
}

/* The bytes before a mark go first, so that no crash leaves one that points past its stream. */
static bool write_mark(Writer *writer, const char *type, const char *buffer, json_t *fields,
                       GError **error)
{
    json_auto_t *owned = fields;
    if (!write_all_chunks(writer, error))
        return false;
    json_object_set_new(fields, "places", writer_places(writer, buffer));
    return write_record(writer, type, g_steal_pointer(&owned), NULL, error);
}

static json_t *gap_fields(GapReason reason, uint64_t lost_bytes)
{
    return json_pack("{s:s, s:I}", "reason", gap_reason_name(reason), "lost_bytes",
                     (json_int_t)lost_bytes);
}

bool writer_gap(Writer *writer, const char *buffer, GapReason reason, uint64_t lost_bytes,
                GError **error)
{
    return write_mark(writer, "gap", buffer, gap_fields(reason, lost_bytes), error);
}

bool writer_trigger(Writer *writer, const char *buffer, GError **error)
{
    return write_mark(writer, "trigger", buffer, json_object(), error);
}

bool writer_mark_streams(Writer *writer, const Mark *mark, const GPtrArray *streams, GError **error)
{
    if (!write_all_chunks(writer, error))
        return false;
    bool is_gap = mark->kind == MARK_GAP;
    json_t *fields = is_gap ? gap_fields(mark->reason, mark->lost_bytes) : json_object();
    json_t *array = json_array();
    for (unsigned i = 0; i < streams->len; i++) {
        const StreamInfo *stream = streams->pdata[i];
        json_array_append_new(array, place_of(writer_stream(writer, stream->buffer, stream->id)));
    }
    json_object_set_new(fields, "places", array);
    return write_record(writer, is_gap ? "gap" : "trigger", fields, NULL, error);
}

bool writer_skip(Writer *writer, const StreamInfo *stream, uint64_t size, GError **error)
{
    OpenStream *open = writer_stream(writer, stream->buffer, stream->id);
    bool written = write_chunk(writer, open, error);
    open->offset += size;
    return written;
}

bool writer_break(Writer *writer, GError **error)
{
    return writer_mark_break(writer, GAP_SOURCE_LOST, error);
}

bool writer_set_target(Writer *writer, const char *text, GError **error)
{
    g_free(writer->target);
    writer->target = g_strdup(text);

    /* It must be later than all firmware attached so far, which it ends. */
    writer->target_us = ++writer->now.elapsed_us;
    return write_mark(writer, "target", NULL, json_pack("{s:s}", "target", text), error);
}

bool writer_tick(Writer *writer, int64_t monotonic_us, GError **error)
{
    GapReason reason;
    return scribe_is_paused(writer->scribe, &reason) ||
           (flush(writer, error) &&
            writer_put(writer, (Job){JOB_TICK, .elapsed_us = monotonic_us + writer->clock_offset},
                       error));
}

static bool await(Writer *writer, JobKind kind, GError **error)
{
    if (!flush(writer, error) || !writer_put(writer, (Job){.kind = kind}, error))
        return false;
    job_queue_drain(scribe_queue(writer->scribe));
    return scribe_check(writer->scribe, error);
}

bool writer_commit(Writer *writer, GError **error)
{
    return await(writer, JOB_COMMIT, error);
}

bool writer_is_paused(Writer *writer, GapReason *reason)
{
    return scribe_is_paused(writer->scribe, reason);
}

void writer_health(Writer *writer, WriterHealth *health)
{
    scribe_health(writer->scribe, health);
}

bool writer_finish(Writer *writer, GError **error)
{
    scribe_lose_patience(writer->scribe);
    return await(writer, JOB_CLOSE, error);
}
