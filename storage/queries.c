/* Answers what a store holds, and reads it. */
#include "storage/archive/far.h"
#include "storage/record.h"
#include "storage/store_private.h"

#define CAPTURE_QUERY                                                                             \
    "SELECT id, uuid, name, source, simulated, p.source_bytes, p.elapsed_us, p.wall_us,"          \
    " c.source_bytes, c.elapsed_us, c.wall_us, stored_bytes, gaps, c.bytes FROM capture c"        \
    " LEFT JOIN pack p ON capture = id AND number = (SELECT min(number) FROM pack WHERE capture " \
    "= id)"

void capture_info_free(CaptureInfo *capture)
{
    g_free(capture->uuid);
    g_free(capture->name);
    g_free(capture->source);
    g_free(capture->unreachable);
    g_free(capture);
}

void stream_info_free(StreamInfo *stream)
{
    g_free(stream->buffer);
    g_free(stream);
}

static Moment moment_at(Query *query, int column)
{
    return (Moment){sql_int(query, column), sql_int(query, column + 1), sql_int(query, column + 2)};
}

static CaptureInfo *capture_from_row(const Store *store, Query *query)
{
    CaptureInfo *capture = g_new(CaptureInfo, 1);
    *capture = (CaptureInfo){
        .key = sql_int(query, 0),
        .uuid = g_strdup(sql_text(query, 1)),
        .name = g_strdup(sql_text(query, 2)),
        .source = g_strdup(sql_text(query, 3)),
        .simulated = sql_int(query, 4),
        .recording = store_has_writer(store, sql_text(query, 1)),
        .first = moment_at(query, 5),
        .last = moment_at(query, 8),
        .stored_bytes = sql_int(query, 11),
        .gaps = sql_int(query, 12),
        .bytes = sql_int(query, 13),
    };
    return capture;
}

GPtrArray *store_captures(Store *store, GError **error)
{
    g_autoptr(GPtrArray) captures =
        g_ptr_array_new_with_free_func((GDestroyNotify)capture_info_free);
    g_autoptr(Query) query = sql_query_with(store->sql, CAPTURE_QUERY " ORDER BY name", NULL, 0);
    while (sql_next(store->sql, query))
        g_ptr_array_add(captures, capture_from_row(store, query));
    return sql_check(store->sql, error) ? g_steal_pointer(&captures) : NULL;
}

CaptureInfo *store_find_capture(Store *store, const char *name, GError **error)
{
    return (store->is_mirror ? store_find_whole : store_find_indexed)(store, name, error);
}

CaptureInfo *store_find_indexed(Store *store, const char *name, GError **error)
{
    g_autoptr(Query) query = sql_query(store->sql, CAPTURE_QUERY " WHERE name = ?", SQL_TEXT(name));
    if (sql_next(store->sql, query))
        return capture_from_row(store, query);
    if (sql_check(store->sql, error))
        error_as(error, ERROR_NOT_FOUND, "capture '%s': not in the store; see tracekeep list",
                 name);
    return NULL;
}

static GPtrArray *find_streams(Store *store, const CaptureInfo *capture, bool of_source,
                               GError **error)
{
    g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func((GDestroyNotify)stream_info_free);
    g_autoptr(Query) query = sql_query(
        store->sql,
        "SELECT id, buffer, trace_id,"
        " coalesce((SELECT min(offset) FROM chunk WHERE stream = id), end_offset), end_offset"
        " FROM stream WHERE capture = ? AND (trace_id < 0) = ? ORDER BY buffer, trace_id",
        SQL_INT(capture->key), SQL_INT(of_source));
    while (sql_next(store->sql, query)) {
        StreamInfo stream = {sql_int(query, 0), g_strdup(sql_text(query, 1)),
                             (int)sql_int(query, 2), sql_int(query, 3), sql_int(query, 4)};
        g_ptr_array_add(streams, g_memdup2(&stream, sizeof stream));
    }
    if (store->far && !of_source)
        far_widen_streams(store->far, streams);
    return sql_check(store->sql, error) ? g_steal_pointer(&streams) : NULL;
}

GPtrArray *store_streams(Store *store, const CaptureInfo *capture, GError **error)
{
    return find_streams(store, capture, false, error);
}

GPtrArray *store_source_streams(Store *store, const CaptureInfo *capture, GError **error)
{
    return find_streams(store, capture, true, error);
}

static bool append_marks(Store *store, Query *query, GArray *marks, GError **error)
{
    while (sql_next(store->sql, query)) {
        Mark mark = {sql_int(query, 0), sql_int(query, 1) ? MARK_GAP : MARK_TRIGGER,
                     gap_reason_from_name(sql_text(query, 2)), sql_int(query, 3)};
        g_array_append_val(marks, mark);
    }
    return sql_check(store->sql, error);
}

GArray *store_source_gaps(Store *store, const CaptureInfo *capture, GError **error)
{
    g_autoptr(GArray) gaps = g_array_new(false, false, sizeof(Mark));
    g_autoptr(Query) query =
        sql_query(store->sql,
                  "SELECT source_bytes, 1, text, lost_bytes FROM mark WHERE capture = ?"
                  " AND kind = 'gap' AND text NOT IN ('sync_lost', 'truncated') ORDER BY id",
                  SQL_INT(capture->key));
    return append_marks(store, query, gaps, error) ? g_steal_pointer(&gaps) : NULL;
}

bool store_count_gaps(Store *store, const CaptureInfo *capture, uint64_t counts[GAP_REASON_COUNT],
                      GError **error)
{
    g_autoptr(Query) query = sql_query(
        store->sql,
        "SELECT text, count(*) FROM mark WHERE capture = ? AND kind = 'gap' GROUP BY text",
        SQL_INT(capture->key));
    while (sql_next(store->sql, query))
        counts[gap_reason_from_name(sql_text(query, 0))] += sql_int(query, 1);
    return sql_check(store->sql, error);
}

GArray *store_port_triggers(Store *store, const CaptureInfo *capture, uint64_t after_bytes,
                            GError **error)
{
    g_autoptr(GArray) moments = g_array_new(false, false, sizeof(Moment));
    g_autoptr(Query) query =
        sql_query(store->sql,
                  "SELECT source_bytes, elapsed_us, wall_us FROM mark WHERE capture = ?"
                  " AND kind = 'trigger' AND source_bytes > ? ORDER BY source_bytes LIMIT 10000",
                  SQL_INT(capture->key), SQL_INT(after_bytes));
    while (sql_next(store->sql, query)) {
        Moment moment = moment_at(query, 0);
        g_array_append_val(moments, moment);
    }
    return sql_check(store->sql, error) ? g_steal_pointer(&moments) : NULL;
}

uint64_t store_stream_size(Store *store, const StreamInfo *stream)
{
    int64_t size =
        sql_run(store->sql, "SELECT sum(size) FROM chunk WHERE stream = ?", SQL_INT(stream->key));
    return sql_check(store->sql, NULL) ? size : 0;
}

bool store_find_chunk(Store *store, const StreamInfo *stream, uint64_t offset, ChunkInfo *chunk,
                      GError **error)
{
    g_autoptr(Query) query = sql_query(
        store->sql,
        "SELECT offset, size, pack, position, length FROM chunk WHERE stream = ?1 AND offset >="
        " coalesce((SELECT max(offset) FROM chunk WHERE stream = ?1 AND offset <= ?2), 0)"
        " AND offset + size > ?2 ORDER BY offset LIMIT 1",
        SQL_INT(stream->key), SQL_INT(offset));
    *chunk = (ChunkInfo){0};
    if (sql_next(store->sql, query))
        *chunk = (ChunkInfo){sql_int(query, 0), sql_int(query, 1), sql_int(query, 2),
                             sql_int(query, 3), sql_int(query, 4)};
    return sql_check(store->sql, error);
}

GapReason store_find_hole(Store *store, const StreamInfo *stream, uint64_t offset, uint64_t *begin)
{
    *begin = sql_run(
        store->sql,
        "SELECT offset + size FROM chunk WHERE stream = ? AND offset <= ? ORDER BY offset DESC",
        SQL_INT(stream->key), SQL_INT(offset));
    *begin = MAX(*begin, stream->begin);

    /* Damage that hides which bytes a chunk held leaves a mark where they began. */
    bool damaged = sql_run(store->sql,
                           "SELECT 1 FROM place JOIN mark ON id = mark WHERE stream = ?"
                           " AND offset = ? AND text = 'damaged'",
                           SQL_INT(stream->key), SQL_INT(*begin));
    damaged |= store->far && store->far->uncatalogued;
    return !sql_check(store->sql, NULL) || damaged ? GAP_DAMAGED
           : store->far                            ? GAP_NOT_ARCHIVED
                                                   : GAP_DELETED;
}

GArray *store_holes(Store *store, const CaptureInfo *capture, const StreamInfo *stream,
                    GError **error)
{
    g_autoptr(GArray) holes = g_array_new(false, false, sizeof(ByteRange));
    bool is_unbroken = sql_run(
        store->sql, "SELECT max(number) - min(number) < count(*) FROM pack WHERE capture = ?",
        SQL_INT(capture->key));
    g_autoptr(Query) query =
        is_unbroken
            ? NULL
            : sql_query(
                  store->sql,
                  "SELECT (SELECT offset + size FROM chunk WHERE stream = ?2 AND pack <= number"
                  "  ORDER BY pack DESC, offset DESC) AS start,"
                  " (SELECT offset FROM chunk WHERE stream = ?2 AND pack > number ORDER BY pack, "
                  "offset) AS end"
                  " FROM pack p WHERE capture = ?1 AND NOT EXISTS"
                  " (SELECT 1 FROM pack WHERE capture = ?1 AND number = p.number + 1) AND start < "
                  "end"
                  " ORDER BY number",
                  SQL_INT(capture->key), SQL_INT(stream->key));
    while (query && sql_next(store->sql, query))
        g_array_append_val(holes, ((ByteRange){sql_int(query, 0), sql_int(query, 1)}));
    return sql_check(store->sql, error) ? g_steal_pointer(&holes) : NULL;
}

bool store_offsets_between(Store *store, const CaptureInfo *capture, const StreamInfo *stream,
                           int64_t from_us, int64_t to_us, ByteRange *offsets, GError **error)
{
    g_autoptr(Query) query =
        sql_query(store->sql,
                  "SELECT min(offset), max(offset + chunk.size) FROM pack CROSS JOIN chunk"
                  " ON stream = ? AND chunk.pack = number"
                  " WHERE capture = ? AND latest_us >= ? AND earliest_us <= ?",
                  SQL_INT(stream->key), SQL_INT(capture->key), SQL_INT(from_us), SQL_INT(to_us));
    *offsets = sql_next(store->sql, query) ? (ByteRange){sql_int(query, 0), sql_int(query, 1)}
                                           : (ByteRange){0};
    return sql_check(store->sql, error);
}

static bool read_record(DiskFile *file, const ChunkInfo *chunk, Record *record, GError **error)
{
    return (record_read(file, chunk->pack, chunk->position, chunk->position + chunk->length,
                        record) &&
            json_number_at(record->json, "offset") == (int64_t)chunk->offset &&
            json_number_at(record->json, "size") == chunk->size) ||
           error_fail(error,
                      "%s: the record at byte %" PRIu64 " is damaged; restore the file from a copy",
                      file->path, chunk->position);
}

static DiskFile *open_chunk(Store *store, const CaptureInfo *capture, const ChunkInfo *chunk,
                            Record *record)
{
    g_autoptr(DiskFile) file = store_open_pack(store, capture, chunk->pack, NULL);
    return file && read_record(file, chunk, record, NULL) ? g_steal_pointer(&file) : NULL;
}

/* An object that is missing is damage, since nothing deletes from an archive. */
static void explain_object(DiskFile *file, const GError *cause, GError **error)
{
    cause = file->failure ? file->failure : cause;
    error_as(error, error_is(cause, ERROR_UNREACHABLE) ? ERROR_UNREACHABLE : ERROR_FAILED, "%s",
             cause->message);
    if (!file->failure)
        cache_distrust(file);
}

GBytes *store_read_dated_chunk(Store *store, const CaptureInfo *capture, const ChunkInfo *chunk,
                               Record *record, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(DiskFile) file = store_open_pack(store, capture, chunk->pack, &cause);
    GBytes *bytes = file && read_record(file, chunk, record, &cause)
                        ? record_read_chunk(file, record, &cause)
                        : NULL;
    if (bytes)
        return bytes;
    if (file && file->ops)
        explain_object(file, cause, error);
    else if (store_pack_is_deleted(store, capture, chunk->pack))
        store_refuse_deleted(capture, error);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

GBytes *store_read_chunk(Store *store, const CaptureInfo *capture, const ChunkInfo *chunk,
                         GError **error)
{
    g_auto(Record) record = {0};
    return store_read_dated_chunk(store, capture, chunk, &record, error);
}

bool store_arrival(Store *store, const CaptureInfo *capture, const StreamInfo *stream,
                   uint64_t offset, Moment *moment, GError **error)
{
    ChunkInfo chunk;
    if (!store_find_chunk(store, stream, offset, &chunk, error))
        return false;
    *moment = capture->last;
    if (!chunk.size)
        return true;
    g_auto(Record) record = {0};
    g_autoptr(DiskFile) file = open_chunk(store, capture, &chunk, &record);
    if (file) {
        *moment = record_arrival(&record, offset - MIN(offset, chunk.offset));
        return true;
    }

    /* The record is damaged or just deleted. The start of its pack is the best that is known. */
    g_autoptr(Query) query = sql_query(
        store->sql,
        "SELECT source_bytes, elapsed_us, wall_us FROM pack WHERE capture = ? AND number >= ?"
        " ORDER BY number",
        SQL_INT(capture->key), SQL_INT(chunk.pack));
    if (sql_next(store->sql, query))
        *moment = moment_at(query, 0);
    return sql_check(store->sql, error);
}

uint64_t store_arrival_marks(Store *store, const CaptureInfo *capture, const StreamInfo *stream,
                             uint64_t offset, GArray *marks)
{
    ChunkInfo chunk;
    if (!store_find_chunk(store, stream, offset, &chunk, NULL) || !chunk.size)
        return UINT64_MAX;
    g_auto(Record) record = {0};
    g_autoptr(DiskFile) file = open_chunk(store, capture, &chunk, &record);
    size_t index;
    json_t *arrival;
    json_array_foreach (file ? json_object_get(record.json, "arrivals") : NULL, index, arrival) {
        ArrivalMark mark = {chunk.offset + json_integer_value(json_array_get(arrival, 0)),
                            record_moment(&record).elapsed_us -
                                json_integer_value(json_array_get(arrival, 2))};
        g_array_append_val(marks, mark);
    }
    ArrivalMark end = {chunk.offset + chunk.size, record_moment(&record).elapsed_us};
    if (file)
        g_array_append_val(marks, end);
    return end.offset;
}

bool store_offset_at(Store *store, const CaptureInfo *capture, const StreamInfo *stream,
                     int64_t elapsed_us, uint64_t *offset, GError **error)
{
    *offset = stream->begin;
    for (uint64_t end = stream->end; *offset < end;) {
        uint64_t middle = *offset + (end - *offset) / 2;
        Moment moment;
        if (!store_arrival(store, capture, stream, middle, &moment, error))
            return false;
        if (moment.elapsed_us < elapsed_us)
            *offset = middle + 1;
        else
            end = middle;
    }
    return true;
}

bool store_marks(Store *store, const StreamInfo *stream, uint64_t from, uint64_t to, GArray *marks,
                 GError **error)
{
    g_autoptr(Query) query =
        sql_query(store->sql,
                  "SELECT offset, kind = 'gap', text, lost_bytes FROM place JOIN mark ON id = mark"
                  " WHERE stream = ? AND offset >= ? AND offset < ? AND kind IN ('gap', 'trigger')"
                  " ORDER BY offset, mark",
                  SQL_INT(stream->key), SQL_INT(from), SQL_INT(to));
    return append_marks(store, query, marks, error);
}
