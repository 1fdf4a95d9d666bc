#include "storage/record.h"

#include <zlib.h>
#include <zstd.h>

enum {
    RECORD_MAGIC = ZSTD_MAGIC_SKIPPABLE_START + 0xB,
    RECORD_SIZE_LIMIT = 64 << 20,
};

typedef struct RecordHeader {
    uint32_t magic;
    uint32_t size; /* of all that follows */
} RecordHeader;

typedef struct RecordTrailer {
    uint32_t checksum;
    uint32_t size; /* of the whole, so that a pack's table can be found from its end */
} RecordTrailer;

_Static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN, "records are written as they lie in memory");

void record_clear(Record *record)
{
    g_clear_pointer(&record->json, json_decref);
}

GArray *record_array_new(void)
{
    GArray *records = g_array_new(false, false, sizeof(Record));
    g_array_set_clear_func(records, (GDestroyNotify)record_clear);
    return records;
}

json_t *record_json_new(const char *type, const Moment *moment)
{
    return json_pack("{s:s, s:[I, I, I]}", "type", type, "at", (json_int_t)moment->source_bytes,
                     (json_int_t)moment->elapsed_us, (json_int_t)moment->wall_us);
}

bool record_is(const Record *record, const char *type)
{
    return g_strcmp0(json_text_at(record->json, "type"), type) == 0;
}

Moment record_moment(const Record *record)
{
    json_int_t at[3] = {0};
    json_unpack(json_object_get(record->json, "at"), "[I, I, I]", &at[0], &at[1], &at[2]);
    return (Moment){at[0], at[1], at[2]};
}

Moment record_arrival(const Record *record, uint64_t within)
{
    Moment written = record_moment(record);
    Moment moment = written;
    size_t index;
    json_t *arrival;
    json_array_foreach (json_object_get(record->json, "arrivals"), index, arrival) {
        json_int_t offset;
        json_int_t bytes_before;
        json_int_t us_before;
        if (json_unpack(arrival, "[I, I, I]", &offset, &bytes_before, &us_before) == 0 &&
            (uint64_t)offset <= within)
            moment = (Moment){written.source_bytes - bytes_before, written.elapsed_us - us_before,
                              written.wall_us - us_before};
    }
    return moment;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as Jansson parses
static bool all_within(const json_t *json, int64_t least)
{
    for (size_t i = 0; i < json_array_size(json); i++)
        if (!all_within(json_array_get(json, i), least))
            return false;
    return json_integer_value(json) >= least && json_integer_value(json) <= RECORD_NUMBER_LIMIT;
}

bool record_is_in_range(const json_t *json)
{
    static const struct {
        const char *key;
        int64_t least;
    } fields[] = {
        {"at", -RECORD_NUMBER_LIMIT},
        {"offset", 0},
        {"size", 0},
        {"arrivals", -RECORD_NUMBER_LIMIT},
        {"places", SOURCE_STREAM_ID},
        {"records", SOURCE_STREAM_ID},
        {"from_us", -RECORD_NUMBER_LIMIT},
        {"to_us", -RECORD_NUMBER_LIMIT},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (!all_within(json_object_get(json, fields[i].key), fields[i].least))
            return false;
    return true;
}

GBytes *record_encode(const json_t *json)
{
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    uint32_t size = strlen(text);
    RecordHeader header = {RECORD_MAGIC, size + sizeof(RecordTrailer)};
    RecordTrailer trailer = {crc32(0, (const uint8_t *)text, size), sizeof header + header.size};
    GByteArray *bytes = g_byte_array_sized_new(trailer.size);
    g_byte_array_append(bytes, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(bytes, (const uint8_t *)text, size);
    g_byte_array_append(bytes, (const uint8_t *)&trailer, sizeof trailer);
    return g_byte_array_free_to_bytes(bytes);
}

bool record_read(DiskFile *file, int64_t pack, uint64_t position, uint64_t end, Record *record)
{
    *record = (Record){.pack = pack, .position = position};
    g_autoptr(GBytes) start = disk_read(file, position, sizeof(RecordHeader), NULL);
    const RecordHeader *header = start ? g_bytes_get_data(start, NULL) : NULL;
    if (!header || header->magic != RECORD_MAGIC || header->size < sizeof(RecordTrailer) ||
        header->size > RECORD_SIZE_LIMIT || position + sizeof *header + header->size > end)
        return false;
    g_autoptr(GBytes) body = disk_read(file, position + sizeof *header, header->size, NULL);
    if (!body)
        return false;
    const uint8_t *text = g_bytes_get_data(body, NULL);
    size_t size = header->size - sizeof(RecordTrailer);
    RecordTrailer trailer;
    memcpy(&trailer, text + size, sizeof trailer);
    if (trailer.checksum != crc32(0, text, size) || trailer.size != sizeof *header + header->size)
        return false;
    record->json = json_loadb((const char *)text, size, 0, NULL);
    uint64_t frame_length = json_number_at(record->json, "frame");
    record->frame_length = frame_length;
    record->length = trailer.size + frame_length;
    if (json_text_at(record->json, "type") && frame_length <= ZSTD_COMPRESSBOUND(CHUNK_SIZE) &&
        position + record->length <= end && record_is_in_range(record->json))
        return true;
    record_clear(record);
    return false;
}

bool record_search(DiskFile *file, int64_t pack, uint64_t position, uint64_t end, Record *record)
{
    const uint32_t magic = RECORD_MAGIC;
    const size_t window_size = 65536;
    for (; position < end; position += window_size - sizeof magic) {
        size_t size = MIN(window_size, end - position);
        g_autoptr(GBytes) window = disk_read(file, position, size, NULL);
        const char *start = window ? g_bytes_get_data(window, NULL) : NULL;
        for (const char *at = start;
             at && (at = memmem(at, start + size - at, &magic, sizeof magic)); at++)
            if (record_read(file, pack, position + (at - start), end, record))
                return true;
    }
    return false;
}

bool record_read_last(DiskFile *file, int64_t pack, uint64_t end, Record *record)
{
    *record = (Record){0};
    g_autoptr(GBytes) bytes =
        disk_read(file, end - sizeof(RecordTrailer), sizeof(RecordTrailer), NULL);
    const RecordTrailer *trailer = bytes ? g_bytes_get_data(bytes, NULL) : NULL;
    return trailer && trailer->size <= end &&
           record_read(file, pack, end - trailer->size, end, record);
}

GBytes *record_read_chunk(DiskFile *file, const Record *record, GError **error)
{
    uint64_t position = record->position + record->length - record->frame_length;
    g_autoptr(GBytes) frame = disk_read(file, position, record->frame_length, error);
    if (!frame)
        return NULL;
    size_t size = MIN((uint64_t)json_number_at(record->json, "size"), CHUNK_SIZE);
    g_autofree void *bytes = g_malloc(size);
    size_t result =
        ZSTD_decompress(bytes, size, g_bytes_get_data(frame, NULL), record->frame_length);
    if (result == size)
        return g_bytes_new_take(g_steal_pointer(&bytes), size);
    error_fail(error, "%s: the chunk at byte %" PRIu64 " is damaged; restore the file from a copy",
               file->path, record->position);
    return NULL;
}

void record_table_add(json_t *table, const Record *record)
{
    json_t *entry = json_pack("[s, I, I]", json_text_at(record->json, "type"),
                              (json_int_t)record->position, (json_int_t)record->length);
    static const char *const chunk_keys[] = {"buffer", "id", "offset", "size"};
    for (size_t i = 0; record_is(record, "chunk") && i < G_N_ELEMENTS(chunk_keys); i++)
        json_array_append(entry, json_object_get(record->json, chunk_keys[i]));
    json_array_append_new(table, entry);
}
