/* Finds where a capture ends, after a crash too, and starts its writer there. */
#include "base/log.h"
#include "storage/catch_up.h"
#include "storage/index.h"
#include "storage/writer_private.h"

/* 2024. A board with no battery starts long before it, and that is no time to count from. */
#define EARLIEST_TRUE_WALL_US (INT64_C(1704067200) * G_USEC_PER_SEC)

/* On a full disk, even the rows of what a crash left need room to be made. */
static bool recover(Writer *writer, const Limits *limits, GError **error)
{
    writer->capture->recording = false;
    for (GError *cause = NULL; !catch_up_capture(writer->store, writer->capture, &cause);
         g_clear_error(&cause)) {
        if (!error_is(cause, ERROR_NO_SPACE) ||
            !retention_make_room(writer->store, writer->capture, limits)) {
            g_propagate_error(error, cause);
            return false;
        }
    }
    g_autoptr(CaptureInfo) earlier = writer->capture;
    writer->capture = store_find_capture(writer->store, earlier->name, error);
    return writer->capture != NULL;
}

static bool load_state(Writer *writer, GError **error)
{
    const CaptureInfo *capture = writer->capture;
    Sql *sql = writer->store->sql;
    g_autoptr(GPtrArray) streams = store_streams(writer->store, capture, error);
    if (!streams)
        return false;
    for (unsigned i = 0; i < streams->len; i++) {
        const StreamInfo *stream = streams->pdata[i];
        writer_stream(writer, stream->buffer, stream->id)->offset = stream->end;
    }

    /* Only the wall clock knows how long recording paused. */
    writer->now = capture->last;
    writer->now.wall_us = g_get_real_time();
    if (capture->last.wall_us >= EARLIEST_TRUE_WALL_US)
        writer->now.elapsed_us += MAX(writer->now.wall_us - capture->last.wall_us, 0);
    writer->now.elapsed_us += capture->last.wall_us != 0;
    writer->recorded_bytes = writer->now.source_bytes;
    writer->clock_offset = writer->now.elapsed_us - g_get_monotonic_time();
    writer->broken_bytes =
        sql_run(sql,
                "SELECT source_bytes FROM mark WHERE capture = ? AND kind = 'gap'"
                " AND source_bytes = ? AND text IN ('source_lost', 'recorder_lost')",
                SQL_INT(capture->key), SQL_INT(capture->last.source_bytes));

    g_autoptr(Query) query = sql_query(sql,
                                       "SELECT text, elapsed_us FROM mark WHERE capture = ? AND "
                                       "kind = 'target' ORDER BY pack DESC, id DESC",
                                       SQL_INT(capture->key));
    if (sql_next(sql, query)) {
        writer->target = g_strdup(sql_text(query, 0));
        writer->target_us = sql_int(query, 1);
    }
    return sql_check(sql, error);
}

/* A pack's head repeats all that is in force, so that the packs before it can be deleted. */
static json_t *first_head(const Writer *writer, const WriterOptions *options)
{
    const CaptureInfo *capture = writer->capture;
    return json_pack(
        "{s:i, s:s, s:s, s:o, s:b, s:s*, s:I, s:o}", "format", STORE_FORMAT, "capture",
        capture->uuid, "name", capture->name, "source", json_foreign_text(options->source),
        "simulated", capture->simulated || options->simulated, "target", writer->target,
        "target_us", (json_int_t)writer->target_us, "places", writer_places(writer, NULL));
}

Writer *writer_open(Store *store, const WriterOptions *options, GError **error)
{
    if (!capture_name_check(options->name, error))
        return NULL;
    const Limits *limits = options->limits ? options->limits : &(Limits){0};
    g_autoptr(Writer) writer = g_new0(Writer, 1);
    writer->store = store;
    writer->streams = g_ptr_array_new_with_free_func(open_stream_free);
    writer->chunk_size = MIN(CHUNK_SIZE, pack_size_within(limits));

    g_autofree char *uuid = g_uuid_string_random();
    if (!sql_run(store->sql, "SELECT 1 FROM capture WHERE name = ?", SQL_TEXT(options->name)))
        sql_run(store->sql, "INSERT OR IGNORE INTO capture (uuid, name) VALUES (?, ?)",
                SQL_TEXT(uuid), SQL_TEXT(options->name));
    if (!(writer->capture = store_find_capture(store, options->name, error)) ||
        !(writer->lock = store_lock_capture(store, writer->capture, error)) ||
        !recover(writer, limits, error))
        return NULL;
    bool crashed = index_end(store->sql, writer->capture->key).seal != SEAL_CLOSED;
    if (!load_state(writer, error) ||
        (options->origin && !writer_take_origin(writer, options->origin, error)))
        return NULL;
    writer->scribe =
        scribe_start(store, writer->capture, first_head(writer, options), options, error);
    if (crashed && writer->now.source_bytes)
        log_notice("capture '%s': its last recorder did not end cleanly, which is marked as a gap",
                   options->name);
    if (!writer->scribe || (crashed && !writer_mark_break(writer, GAP_RECORDER_LOST, error)))
        return NULL;
    return g_steal_pointer(&writer);
}

void writer_free(Writer *writer)
{
    g_clear_pointer(&writer->scribe, scribe_free);
    g_clear_pointer(&writer->lock, disk_close);
    g_clear_pointer(&writer->capture, capture_info_free);
    g_ptr_array_unref(writer->streams);
    g_free(writer->target);
    g_free(writer);
}
