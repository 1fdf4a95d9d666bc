#include "storage/pack_writer.h"

#include "storage/notes.h"
#include "storage/scan.h"

void pack_writer_init(PackWriter *packs, Store *store, const char *uuid, json_t *head,
                      int64_t number, const Moment *last)
{
    *packs =
        (PackWriter){store,
                     uuid,
                     head,
                     *last,
                     number,
                     .table = json_array(),
                     .unsynced = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
}

void pack_writer_clear(PackWriter *packs)
{
    g_clear_pointer(&packs->file, disk_close);
    g_clear_pointer(&packs->table, json_decref);
    g_clear_pointer(&packs->head, json_decref);
    g_clear_pointer(&packs->unsynced, g_ptr_array_unref);
}

static void open_at(PackWriter *packs, uint64_t size)
{
    packs->is_open = true;
    packs->is_sealed = false;
    packs->size = packs->synced_size = packs->written_size = size;
    json_array_clear(packs->table);
}

bool pack_writer_reopen(PackWriter *packs, uint64_t size, GError **error)
{
    g_autofree char *path = store_pack_path(packs->store, packs->uuid, packs->number);
    g_autoptr(DiskFile) file = disk_open(path, DISK_UPDATE, error);
    if (!file || !disk_truncate(file, size, error))
        return false;
    open_at(packs, size);
    g_autoptr(GArray) records = scan_salvaging(file, packs->number, size);
    for (unsigned i = 0; i < records->len; i++)
        record_table_add(packs->table, &g_array_index(records, Record, i));
    packs->file = g_steal_pointer(&file);
    return true;
}

static void add(PackWriter *packs, json_t *json, GBytes *frame)
{
    size_t frame_length = frame ? g_bytes_get_size(frame) : 0;
    if (frame)
        json_object_set_new(json, "frame", json_integer((json_int_t)frame_length));
    GBytes *encoded = record_encode(json);
    g_auto(Record) record = {json, packs->number, packs->size,
                             g_bytes_get_size(encoded) + frame_length, frame_length};
    g_ptr_array_add(packs->unsynced, encoded);
    if (frame)
        g_ptr_array_add(packs->unsynced, g_bytes_ref(frame));
    record_table_add(packs->table, &record);
    packs->size += record.length;
}

static void begin(PackWriter *packs, Moment moment)
{
    moment.source_bytes = packs->last.source_bytes;
    packs->began_us = moment.elapsed_us;
    packs->number++;
    open_at(packs, 0);
    json_t *head = record_json_new("head", &moment);
    json_object_update(head, packs->head);
    json_object_set_new(head, "pack", json_integer(packs->number));
    add(packs, head, NULL);
}

static void update_head(json_t *head, const Record *record)
{
    json_t *json = record->json;
    StreamInfo stream = {.buffer = (char *)json_text_at(json, "buffer"),
                         .id = (int)json_number_at(json, "id")};
    if (record_is(record, "chunk") && stream.id != SOURCE_STREAM_ID)
        places_set(json_object_get(head, "places"), &stream,
                   json_number_at(json, "offset") + json_number_at(json, "size"));
    if (record_is(record, "target")) {
        json_object_set(head, "target", json_object_get(json, "target"));
        json_object_set_new(head, "target_us", json_integer(record_moment(record).elapsed_us));
    }
}

void pack_writer_append(PackWriter *packs, json_t *json, GBytes *frame)
{
    const Record record = {.json = json};
    if (!packs->is_open)
        begin(packs, record_arrival(&record, 0));
    update_head(packs->head, &record);
    packs->last = record_moment(&record);
    add(packs, json, frame);
}

void pack_writer_seal(PackWriter *packs, bool closed)
{
    if (!packs->is_open)
        begin(packs, packs->last);
    json_t *table = record_json_new("table", &packs->last);
    json_object_update_new(table, json_pack("{s:o, s:o*}", "records", json_copy(packs->table),
                                            "closed", closed ? json_true() : NULL));
    add(packs, table, NULL);
    packs->is_sealed = true;
}

/* After a failed sync the kernel may have dropped any of the unsynced pages. */
static bool start_over(PackWriter *packs)
{
    packs->written_count = 0;
    packs->written_size = packs->synced_size;
    return false;
}

bool pack_writer_write(PackWriter *packs, GError **error)
{
    if (packs->is_open && !packs->file) {
        g_autofree char *path = store_pack_path(packs->store, packs->uuid, packs->number);
        if (!(packs->file = disk_open(path, DISK_CREATE, error)))
            return false;
    }
    for (; packs->written_count < packs->unsynced->len; packs->written_count++) {
        GBytes *bytes = packs->unsynced->pdata[packs->written_count];
        if (!disk_write(packs->file, packs->written_size, bytes, error))
            return false;
        packs->written_size += g_bytes_get_size(bytes);
    }
    return true;
}

bool pack_writer_sync(PackWriter *packs, GError **error)
{
    if (!packs->unsynced->len)
        return true;
    if (!pack_writer_write(packs, error))
        return false;
    if (!disk_sync(packs->file, error))
        return start_over(packs);
    g_ptr_array_set_size(packs->unsynced, 0);
    packs->synced_size = packs->size;
    packs->written_count = 0;
    if (packs->is_sealed) {
        g_clear_pointer(&packs->file, disk_close);
        packs->is_open = false;
    }
    return true;
}
