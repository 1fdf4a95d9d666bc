/* Copies a capture's records in their order, cut to the range. */
#include <zstd.h>

#include "base/log.h"
#include "storage/archive/far.h"
#include "storage/bundle.h"
#include "storage/scan.h"
#include "storage/store_private.h"

typedef struct Export {
    Store *store;
    const CaptureInfo *capture;
    const BundleRange *range;
    GPtrArray *streams;
    BundleSink sink;
    void *context;
    ZSTD_CCtx *zstd;
    json_t *header; /* follows the records, until the first of the range */
    json_t *last_at;
    GString *targets; /* the texts that were written, which name the images */
} Export;

typedef enum Side {
    SIDE_BEFORE,
    SIDE_WITHIN,
    SIDE_AFTER,
} Side;

/* Takes the record. */
static bool put(Export *export, json_t *json, GBytes *content, GError **error)
{
    json_auto_t *owned = json;
    size_t size = 0;
    const void *bytes = content ? g_bytes_get_data(content, &size) : NULL;
    g_autofree void *frame = g_malloc(ZSTD_compressBound(size));
    size_t length =
        content ? ZSTD_compress2(export->zstd, frame, ZSTD_compressBound(size), bytes, size) : 0;
    if (ZSTD_isError(length))
        return error_fail(error, "zstd: %s; free some memory", ZSTD_getErrorName(length));
    if (content)
        json_object_update_new(
            json, json_pack("{s:I, s:I}", "size", (json_int_t)size, "frame", (json_int_t)length));
    if (json_text_at(json, "target"))
        g_string_append(export->targets, json_text_at(json, "target"));
    g_autoptr(GBytes) record = record_encode(json);
    return export->sink(export->context, g_bytes_get_data(record, NULL), g_bytes_get_size(record),
                        error) &&
           export->sink(export->context, frame, length, error);
}

static bool put_record(Export *export, json_t *json, GBytes *content, GError **error)
{
    json_auto_t *owned = json;
    return (!export->header || put(export, g_steal_pointer(&export->header), NULL, error)) &&
           put(export, json_incref(json), content, error);
}

static const StreamInfo *find_stream(const Export *export, const char *buffer, int64_t id)
{
    for (unsigned i = 0; i < export->streams->len; i++) {
        const StreamInfo *stream = export->streams->pdata[i];
        if (stream->id == id && g_strcmp0(stream->buffer, buffer) == 0)
            return stream;
    }
    return NULL;
}

/* Moves the places into the range, and says where they were. */
static Side clamp_places(const Export *export, json_t *places)
{
    bool has_begun = false;
    bool has_ended = true;
    size_t index;
    json_t *place;
    json_array_foreach (places, index, place) {
        StreamInfo named = {.buffer = (char *)json_string_value(json_array_get(place, 0)),
                            .id = (int)json_integer_value(json_array_get(place, 1))};
        const StreamInfo *stream = find_stream(export, named.buffer, named.id);
        uint64_t offset = json_integer_value(json_array_get(place, 2));
        uint64_t from = places_offset(export->range->from, &named);
        uint64_t to = places_offset(export->range->to, &named);
        if (stream && from < to) {
            has_begun |= offset > from;
            has_ended &= offset > to || (offset == to && to < stream->end);
        }
        json_array_set_new(place, 2, json_integer((json_int_t)CLAMP(offset, from, to)));
    }
    return export->header && !has_begun ? SIDE_BEFORE : has_ended ? SIDE_AFTER : SIDE_WITHIN;
}

static json_t *arrivals_within(const Record *record, uint64_t skipped, uint64_t size)
{
    json_t *kept = json_array();
    size_t index;
    json_t *arrival;
    json_array_foreach (json_object_get(record->json, "arrivals"), index, arrival) {
        uint64_t within = json_integer_value(json_array_get(arrival, 0));
        if (within <= skipped)
            json_array_clear(kept);
        if (within >= skipped + size)
            break;
        json_t *moved = json_copy(arrival);
        json_array_set_new(moved, 0, json_integer((json_int_t)(within - MIN(within, skipped))));
        json_array_append_new(kept, moved);
    }
    return kept;
}

static bool copy_chunk(Export *export, DiskFile *file, const Record *record, GError **error)
{
    const StreamInfo *stream = find_stream(export, json_text_at(record->json, "buffer"),
                                           json_number_at(record->json, "id"));
    uint64_t offset = json_number_at(record->json, "offset");
    uint64_t from = stream ? MAX(offset, places_offset(export->range->from, stream)) : 0;
    uint64_t to = stream ? MIN(offset + json_number_at(record->json, "size"),
                               places_offset(export->range->to, stream))
                         : 0;
    if (from >= to)
        return true;
    g_autoptr(GError) damage = NULL;

    /* An archive's catalogue has only a part of each record. */
    g_auto(Record) full = {0};
    if (file->ops &&
        record_read(file, record->pack, record->position, record->position + record->length, &full))
        record = &full;
    g_autoptr(GBytes) whole = record_read_chunk(file, record, &damage);
    if (!s3_was_reached(damage, error))
        return false;
    if (!whole) {
        if (file->ops)
            cache_distrust(file);
        log_notice("%s", damage->message);
        return put_record(export,
                          json_pack("{s:s, s:O, s:s, s:[[s, i, I]]}", "type", "gap", "at",
                                    export->last_at, "reason", gap_reason_name(GAP_DAMAGED),
                                    "places", stream->buffer, stream->id, (json_int_t)from),
                          NULL, error);
    }
    json_t *json = json_copy(record->json);
    json_object_set_new(json, "offset", json_integer((json_int_t)from));
    json_object_set_new(json, "arrivals", arrivals_within(record, from - offset, to - from));
    g_autoptr(GBytes) part = g_bytes_new_from_bytes(whole, from - offset, to - from);
    return put_record(export, json, part, error);
}

/* A head counts as a description, since the record that began it may be deleted. */
static bool copy_mark(Export *export, const Record *record, GError **error)
{
    json_auto_t *json = json_deep_copy(record->json);
    Side side = clamp_places(export, json_object_get(json, "places"));
    json_t *target = json_object_get(json, "target");
    if (side == SIDE_BEFORE && target) {
        json_object_set(export->header, "target", target);
        json_object_set_new(export->header, "target_us",
                            json_integer(record_is(record, "head")
                                             ? json_number_at(json, "target_us")
                                             : record_moment(record).elapsed_us));
    }
    return side != SIDE_WITHIN || record_is(record, "head") ||
           put_record(export, json_incref(json), NULL, error);
}

static bool copy_pack(Export *export, int64_t number, uint64_t size, GError **error)
{
    g_autofree char *path = store_pack_path(export->store, export->capture->uuid, number);
    g_autoptr(DiskFile) file = store_open_pack(export->store, export->capture, number, NULL);
    g_autoptr(GArray) records =
        !file       ? NULL
        : file->ops ? ledger_records(export->store->sql, export->capture->uuid, number)
                    : scan_salvaging(file, number, size);
    for (unsigned i = 0; records && i < records->len; i++) {
        const Record *record = &g_array_index(records, Record, i);
        export->last_at = json_object_get(record->json, "at");
        bool is_mark = record_is(record, "gap") || json_object_get(record->json, "places");
        if (record_is(record, "chunk") ? !copy_chunk(export, file, record, error)
                                       : is_mark && !copy_mark(export, record, error))
            return false;
        if (export->header)
            json_object_set(export->header, "at", export->last_at);
    }
    if (!(file && file->ops) && store_pack_is_deleted(export->store, export->capture, number))
        return error_fail(
            error, "capture '%s': retention deleted a part while it was exported; pin it first",
            export->capture->name);
    return file || error_fail(error, "%s: it cannot be read; run tracekeep verify", path);
}

static bool copy_packs(Export *export, GError **error)
{
    int64_t first = INT64_MAX;
    int64_t last = 0;
    for (unsigned i = 0; i < export->streams->len; i++) {
        const StreamInfo *stream = export->streams->pdata[i];
        uint64_t from = places_offset(export->range->from, stream);
        uint64_t to = places_offset(export->range->to, stream);
        ChunkInfo chunk;
        if (!store_find_chunk(export->store, stream, from, &chunk, error))
            return false;
        if (from >= to || !chunk.size || chunk.offset >= to)
            continue;
        first = MIN(first, chunk.pack);
        if (!store_find_chunk(export->store, stream, to, &chunk, error))
            return false;
        last = MAX(last, chunk.size ? chunk.pack : INT64_MAX);
    }
    for (int64_t next = first; next <= last; next++) {
        g_autoptr(Query) query =
            sql_query(export->store->sql,
                      "SELECT number, size FROM pack WHERE capture = ? AND number BETWEEN ? AND ? "
                      "ORDER BY number",
                      SQL_INT(export->capture->key), SQL_INT(next), SQL_INT(last));
        if (!sql_next(export->store->sql, query))
            break;
        next = sql_int(query, 0);
        uint64_t size = sql_int(query, 1);
        sqlite3_reset(query); /* an open read would let a recorder's log grow */
        if (!copy_pack(export, next, size, error))
            return false;
    }
    return sql_check(export->store->sql, error) &&
           (!export->header ||
            error_fail(error, "capture '%s': it keeps no trace in that range; see tracekeep list",
                       export->capture->name));
}

static bool concerns(const Export *export, const json_t *note)
{
    int64_t at_us = note_moment(note).elapsed_us;
    if (!note_is(note, "firmware"))
        return at_us >= export->range->from_us && at_us <= export->range->to_us;
    for (unsigned i = 0; i < export->streams->len; i++) {
        const StreamInfo *stream = export->streams->pdata[i];
        const json_t *to = json_object_get(note, "to");
        if (places_offset(json_object_get(note, "from"), stream) <
                places_offset(export->range->to, stream) &&
            (!to || places_offset(to, stream) > places_offset(export->range->from, stream)))
            return true;
    }
    return false;
}

static bool copy_notes(Export *export, GError **error)
{
    g_autoptr(Notes) notes = notes_read(export->store, export->capture, error);
    json_auto_t *list = notes ? notes_list(notes) : NULL;
    size_t index;
    json_t *note;
    json_array_foreach (list, index, note) {
        if (!concerns(export, note))
            continue;
        if (json_text_at(note, "target"))
            g_string_append(export->targets, json_text_at(note, "target"));
        if (!put(export, json_pack("{s:s, s:O}", "type", "note", "note", note), NULL, error))
            return false;
    }
    return list != NULL;
}

static bool copy_image(Export *export, const char *hash, GError **error)
{
    g_autoptr(GBytes) image = store_get_image(export->store, hash, error);
    size_t size = image ? g_bytes_get_size(image) : 0;
    for (size_t at = 0; at < size; at += CHUNK_SIZE) {
        g_autoptr(GBytes) part = g_bytes_new_from_bytes(image, at, MIN(size - at, CHUNK_SIZE));
        if (!put(export, json_pack("{s:s, s:b}", "type", "image", "last", size - at <= CHUNK_SIZE),
                 part, error))
            return false;
    }
    return image != NULL;
}

static bool copy_images(Export *export, GError **error)
{
    g_auto(GStrv) hashes = store_list_images(export->store, error);
    for (char **hash = hashes; hashes && *hash; hash++)
        if (strstr(export->targets->str, *hash) && !copy_image(export, *hash, error))
            return false;
    return hashes != NULL;
}

bool bundle_export(Store *store, const CaptureInfo *capture, const BundleRange *range,
                   BundleSink sink, void *context, GError **error)
{
    g_autoptr(GPtrArray) streams = store_streams(store, capture, error);
    if (!streams)
        return false;
    g_autoptr(GString) targets = g_string_new(NULL);
    Export export = {
        store, capture, range, streams, sink, context, ZSTD_createCCtx(), .targets = targets};
    ZSTD_CCtx_setParameter(export.zstd, ZSTD_c_checksumFlag, 1);
    export.header = json_pack("{s:s, s:i, s:s, s:s, s:b, s:O}", "type", "bundle", "format",
                              BUNDLE_FORMAT, "name", capture->name, "source", capture->source,
                              "simulated", capture->simulated, "places", range->from);
    bool done = copy_packs(&export, error) && copy_notes(&export, error) &&
                copy_images(&export, error) &&
                put(&export, json_pack("{s:s}", "type", "end"), NULL, error);
    json_decref(export.header);
    ZSTD_freeCCtx(export.zstd);
    return done;
}
