#include "storage/archive/format.h"

#include <zstd.h>

#include "storage/notes.h"
#include "storage/store_private.h"

enum {
    PACK_NUMBER_LIMIT = INT32_MAX,
    OBJECT_SIZE_LIMIT = 1 << 30,
};

static bool is_within(int64_t number, int64_t least, int64_t most)
{
    return number >= least && number <= most;
}

Record listed_record(const json_t *listed, int64_t pack)
{
    return (Record){json_array_get(listed, 2), pack, json_integer_value(json_array_get(listed, 0)),
                    json_integer_value(json_array_get(listed, 1)), 0};
}

bool listed_stream(const json_t *listed, StreamInfo *stream)
{
    int64_t id = json_number_at(listed, "id");
    int64_t begin = json_number_at(listed, "begin");
    int64_t end = json_number_at(listed, "end");
    *stream = (StreamInfo){0, (char *)json_text_at(listed, "buffer"), (int)id, begin, end};
    return stream->buffer && is_within(id, 0, INT8_MAX) && is_within(begin, 0, end) &&
           end <= RECORD_NUMBER_LIMIT;
}

static bool record_is_sound(const Record *record, int64_t pack_size)
{
    bool is_sound = json_is_object(record->json) && record_is_in_range(record->json) &&
                    is_within((int64_t)record->position, 0, pack_size - record->length) &&
                    record_moment(record).source_bytes <= RECORD_NUMBER_LIMIT;
    size_t index;
    json_t *place;
    json_array_foreach (json_object_get(record->json, "places"), index, place)
        is_sound &= json_integer_value(json_array_get(place, 1)) <= INT8_MAX &&
                    json_integer_value(json_array_get(place, 2)) >= 0;
    return is_sound &&
           (!record_is(record, "chunk") ||
            (is_within(json_number_at(record->json, "size"), 1, CHUNK_SIZE) &&
             is_within(json_number_at(record->json, "id"), SOURCE_STREAM_ID, INT8_MAX)));
}

static bool names_an_object(const json_t *part)
{
    return digest_is_valid(json_text_at(part, "sha256")) &&
           is_within(json_number_at(part, "size"), 1, OBJECT_SIZE_LIMIT);
}

bool entry_is_sound(const json_t *entry)
{
    const json_t *pack = json_object_get(entry, "pack");
    const json_t *records = json_object_get(pack, "records");
    const json_t *summaries = json_object_get(entry, "summaries");
    bool is_sound = (!summaries || names_an_object(summaries)) &&
                    (!pack || (names_an_object(pack) && json_array_size(records) &&
                               is_within(json_number_at(pack, "number"), 1, PACK_NUMBER_LIMIT)));
    for (size_t i = 0; is_sound && i < json_array_size(records); i++) {
        Record record = listed_record(json_array_get(records, i), 0);
        is_sound = record_is_sound(&record, json_number_at(pack, "size"));
    }
    const char *key;
    json_t *note;
    json_object_foreach (json_object_get(entry, "notes"), key, note)
        is_sound &= note_is_in_range(note);
    const char *digest;
    json_t *size;
    json_object_foreach (json_object_get(entry, "images"), digest, size)
        is_sound &=
            digest_is_valid(digest) && is_within(json_integer_value(size), 1, OBJECT_SIZE_LIMIT);
    return is_sound;
}

GBytes *catalogue_encode(const json_t *entry)
{
    g_autofree char *text = json_dumps(entry, JSON_COMPACT);
    size_t room = ZSTD_compressBound(strlen(text));
    void *frame = g_malloc(room);
    return g_bytes_new_take(frame,
                            ZSTD_compress(frame, room, text, strlen(text), ZSTD_CLEVEL_DEFAULT));
}

bool catalogue_is_within_limit(GBytes *catalogue)
{
    size_t length;
    const char *bytes = g_bytes_get_data(catalogue, &length);
    uint64_t total = 0;
    for (size_t step; !ZSTD_isError(step = ZSTD_findFrameCompressedSize(bytes, length));
         bytes += step, length -= step)
        total += MIN(ZSTD_getFrameContentSize(bytes, length), CATALOGUE_SIZE_LIMIT);
    return total <= CATALOGUE_TEXT_LIMIT;
}

json_t *catalogue_next(GBytes **rest, GBytes **frame)
{
    size_t length;
    const void *bytes = g_bytes_get_data(*rest, &length);
    size_t frame_length = ZSTD_findFrameCompressedSize(bytes, length);
    unsigned long long size = ZSTD_getFrameContentSize(bytes, length);
    if (ZSTD_isError(frame_length) || size > CATALOGUE_SIZE_LIMIT)
        return NULL;
    g_autoptr(GBytes) all = *rest;
    *frame = g_bytes_new_from_bytes(all, 0, frame_length);
    *rest = g_bytes_new_from_bytes(all, frame_length, length - frame_length);
    g_autofree char *text = g_malloc(size + 1);
    json_auto_t *entry = ZSTD_decompress(text, size, bytes, frame_length) == size
                             ? json_loadb(text, size, 0, NULL)
                             : NULL;
    return entry && entry_is_sound(entry) ? json_incref(entry) : NULL;
}

char *key_of_capture(const char *folder, const char *uuid)
{
    return g_strconcat(folder, "/packs/", uuid, "/", NULL);
}

char *key_of_pack(const char *capture_key, int64_t number, const char *digest)
{
    return g_strdup_printf("%s%08" PRId64 "-%s" PACK_SUFFIX, capture_key, number, digest);
}

char *key_of_part(const char *capture_key, const char *digest, const char *kind)
{
    return g_strconcat(capture_key, digest, ".", kind, NULL);
}

char *key_of_image(const char *folder, const char *digest)
{
    return g_strconcat(folder, "/images/", digest, NULL);
}

char *key_of_manifest(const char *folder)
{
    return g_strconcat(folder, "/" MANIFEST_NAME, NULL);
}

static Digest checksum_of(const json_t *manifest)
{
    g_autoptr(GBytes) text = json_bytes(manifest);
    return digest_of(text);
}

GBytes *manifest_encode(const json_t *manifest)
{
    json_auto_t *whole = json_copy((json_t *)manifest);
    json_object_set_new(whole, "sha256", json_string(checksum_of(manifest).text));
    return json_bytes(whole);
}

json_t *manifest_decode(const Bucket *bucket, const char *folder, GBytes *content, GError **error)
{
    size_t size;
    const char *text = g_bytes_get_data(content, &size);
    json_auto_t *manifest = size ? json_loadb(text, size, 0, NULL) : NULL;
    g_autofree char *checksum = g_strdup(json_text_at(manifest, "sha256"));
    json_object_del(manifest, "sha256");
    if (json_number_at(manifest, "format") > ARCHIVE_FORMAT)
        error_fail(error,
                   "%s/%s: it has format %" PRId64
                   ", and this version reads up to %d; install a newer tracekeep",
                   bucket->url, folder, json_number_at(manifest, "format"), ARCHIVE_FORMAT);
    else if (!checksum || !g_str_equal(checksum, checksum_of(manifest).text))
        error_fail(error, "%s/%s/" MANIFEST_NAME ": it is damaged; let its appliance archive again",
                   bucket->url, folder);
    else
        return json_incref(manifest);
    return NULL;
}
