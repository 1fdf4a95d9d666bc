#include "storage/summaries_private.h"

enum {
    LEVEL_LIMIT = 16,
    FIELD_SIZE_LIMIT = 1 << 28,
};

const char *summaries_stream_key(const StreamInfo *stream)
{
    g_autofree char *key = g_strdup_printf("%d %s", stream->id, stream->buffer);
    return g_intern_string(key);
}

bool summaries_find(Summaries *summaries, const StreamInfo *stream, StoredNode *node)
{
    if (!summaries->sql)
        return false;
    g_autoptr(Query) query = sql_query(
        summaries->sql,
        "SELECT id, end, print, origin, names FROM node WHERE stream = ? AND level = ? "
        "AND start = ?",
        SQL_TEXT(summaries_stream_key(stream)), SQL_INT(node->level), SQL_INT(node->from));
    if (!sql_next(summaries->sql, query))
        return false;
    *node = (StoredNode){sql_int(query, 0), node->level,       node->from,       sql_int(query, 1),
                         sql_int(query, 2), sql_int(query, 3), sql_int(query, 4)};
    return true;
}

bool summaries_have_any(Summaries *summaries, const StreamInfo *stream, uint64_t from, uint64_t to)
{
    if (summaries->far && summaries_far_have_any(summaries, stream, from, to))
        return true;
    return summaries->sql &&
           sql_run(summaries->sql,
                   "SELECT 1 FROM node WHERE stream = ? AND level = 0 AND start >= ? AND start < ?",
                   SQL_TEXT(summaries_stream_key(stream)), SQL_INT(from), SQL_INT(to));
}

static GBytes *decompress(Summaries *summaries, GBytes *stored)
{
    size_t length;
    const void *frame = g_bytes_get_data(stored, &length);
    unsigned long long size = ZSTD_getFrameContentSize(frame, length);
    g_autofree void *bytes = size < FIELD_SIZE_LIMIT ? g_malloc(size + 1) : NULL;
    if (bytes && ZSTD_decompressDCtx(summaries->decompressor, bytes, size, frame, length) == size)
        return g_bytes_new_take(g_steal_pointer(&bytes), size);
    summaries->is_damaged = true;
    return NULL;
}

static GBytes *compress(Summaries *summaries, GBytes *content)
{
    size_t size;
    const void *bytes = g_bytes_get_data(content, &size);
    void *frame = g_malloc(ZSTD_compressBound(size));
    size_t length =
        ZSTD_compress2(summaries->compressor, frame, ZSTD_compressBound(size), bytes, size);
    return g_bytes_new_take(frame, ZSTD_isError(length) ? 0 : length);
}

GBytes *summaries_field_frame(Sql *sql, int64_t node, NodeField field)
{
    g_autoptr(Query) query = sql_query(sql, "SELECT bytes FROM field WHERE id = 4 * ? + ?",
                                       SQL_INT(node), SQL_INT(field));
    return sql_next(sql, query) ? sql_bytes(query, 0) : NULL;
}

GBytes *summaries_read(Summaries *summaries, const StoredNode *node, NodeField field)
{
    g_autoptr(GBytes) frame = node->id < 0 ? summaries_far_frame(summaries, node, field)
                                           : summaries_field_frame(summaries->sql, node->id, field);
    return frame ? decompress(summaries, frame) : NULL;
}

GPtrArray *summaries_own_names(Sql *sql)
{
    GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(Query) query = sql_query_with(sql, "SELECT bytes FROM names ORDER BY rowid", NULL, 0);
    while (sql_next(sql, query))
        g_ptr_array_add(frames, sql_bytes(query, 0));
    return frames;
}

GPtrArray *summaries_names(Summaries *summaries)
{
    g_autoptr(GPtrArray) own = summaries->sql ? summaries_own_names(summaries->sql) : NULL;
    g_autoptr(GPtrArray) sent =
        summaries->far ? summaries_far_names(summaries->far->sql, summaries->uuid) : NULL;
    if (own && sent && !summaries_names_extend(own, sent))
        summaries->far = NULL;
    const GPtrArray *frames = own ? own : sent;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (unsigned i = 0; frames && i < frames->len; i++)
        g_ptr_array_add(names, decompress(summaries, frames->pdata[i]));
    summaries->is_damaged |= own && !sql_check(summaries->sql, NULL);
    return summaries->is_damaged ? NULL : g_steal_pointer(&names);
}

static bool match_own(Sql *sql, const StreamInfo *stream, const char *query, GArray *starts)
{
    g_autoptr(Query) rows = sql_query(sql,
                                      "SELECT start FROM words CROSS JOIN node ON id = words.rowid"
                                      " WHERE words MATCH ? AND stream = ?",
                                      SQL_TEXT(query), SQL_TEXT(summaries_stream_key(stream)));
    while (sql_next(sql, rows))
        g_array_append_val(starts, (uint64_t){sql_int(rows, 0)});
    return sql_check(sql, NULL);
}

static int compare_starts(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

GArray *summaries_match(Summaries *summaries, const StreamInfo *stream, const char *query)
{
    g_autoptr(GArray) starts = g_array_new(false, false, sizeof(uint64_t));
    if ((summaries->sql && !match_own(summaries->sql, stream, query, starts)) ||
        (summaries->far && !summaries_far_match(summaries, stream, query, starts)))
        return NULL;
    g_array_sort(starts, compare_starts);
    return g_steal_pointer(&starts);
}

bool summaries_first_overtaken(Summaries *summaries, const StreamInfo *stream, uint64_t *from)
{
    if (!summaries->sql)
        return false;
    g_autoptr(Query) query = sql_query(summaries->sql,
                                       "SELECT start FROM node INDEXED BY overtaken_node WHERE "
                                       "stream = ? AND overtaken ORDER BY start",
                                       SQL_TEXT(summaries_stream_key(stream)));
    bool found = sql_next(summaries->sql, query);
    *from = found ? sql_int(query, 0) : 0;
    return found;
}

static Sql *begin(Summaries *summaries)
{
    if (!summaries->has_changes)
        sql_script(summaries->sql, "BEGIN IMMEDIATE");
    summaries->has_changes = true;
    return summaries->sql;
}

void summaries_add_names(Summaries *summaries, GBytes *names)
{
    g_autoptr(GBytes) frame = compress(summaries, names);
    sql_run(begin(summaries), "INSERT INTO names VALUES (?)", SQL_BYTES(frame));
}

void summaries_put(Summaries *summaries, const StreamInfo *stream, const StoredNode *node,
                   GBytes *const fields[FIELD_COUNT], const char *words)
{
    Sql *sql = begin(summaries);
    const char *key = summaries_stream_key(stream);
    for (unsigned level = node->level; level < LEVEL_LIMIT; level++)
        sql_run(sql,
                "DELETE FROM node WHERE stream = ?1 AND level = ?2 AND end > ?3 AND start < ?4"
                " AND start >= coalesce((SELECT max(start) FROM node"
                "  WHERE stream = ?1 AND level = ?2 AND start <= ?3), 0)",
                SQL_TEXT(key), SQL_INT(level), SQL_INT(node->from), SQL_INT(node->to));
    int64_t id =
        sql_run(sql,
                "INSERT INTO node (stream, level, start, end, print, origin, names)"
                " VALUES (?, ?, ?, ?, ?, ?, ?) RETURNING id",
                SQL_TEXT(key), SQL_INT(node->level), SQL_INT(node->from), SQL_INT(node->to),
                SQL_INT(node->print), SQL_INT(node->origin), SQL_INT(node->names));
    for (NodeField field = 0; field < FIELD_COUNT; field++) {
        g_autoptr(GBytes) frame = fields[field] ? compress(summaries, fields[field]) : NULL;
        if (frame)
            sql_run(sql, "INSERT INTO field VALUES (4 * ? + ?, ?)", SQL_INT(id), SQL_INT(field),
                    SQL_BYTES(frame));
    }
    if (words)
        sql_run(sql, "INSERT INTO words (rowid, text) VALUES (?, ?)", SQL_INT(id), SQL_TEXT(words));
    if (!node->level)
        sql_run(sql,
                "UPDATE node SET overtaken = 1 WHERE stream = ? AND level = 0 AND start = ?"
                " AND origin > ?",
                SQL_TEXT(key), SQL_INT(node->to), SQL_INT(node->origin));
}

void summaries_drop_field(Summaries *summaries, const StoredNode *node, NodeField field)
{
    sql_run(begin(summaries), "DELETE FROM field WHERE id = 4 * ? + ?", SQL_INT(node->id),
            SQL_INT(field));
}

void summaries_drop(Summaries *summaries, const StreamInfo *stream, uint64_t from, uint64_t to)
{
    for (unsigned level = 0; level < LEVEL_LIMIT; level++)
        sql_run(begin(summaries),
                "DELETE FROM node WHERE stream = ? AND level = ? AND start >= ? AND start < ?",
                SQL_TEXT(summaries_stream_key(stream)), SQL_INT(level), SQL_INT(from), SQL_INT(to));
}

bool summaries_commit(Summaries *summaries, GError **error)
{
    g_autoptr(GError) failure = NULL;
    begin(summaries);
    summaries->has_changes = false;
    if (sql_commit(summaries->sql, &failure) && !summaries->is_damaged)
        return true;
    summaries->is_damaged |= error_is(failure, ERROR_DAMAGED);
    if (summaries->is_damaged)
        return error_as(error, ERROR_DAMAGED,
                        "%s/%s: it was damaged, and is deleted; index the capture again",
                        summaries->directory, SUMMARIES_NAME);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
