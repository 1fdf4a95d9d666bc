/*
 * Stores, bundles and archives. An input is text with a record on each line: its JSON, and after a
 * tab any bytes that it carries. Checksums, lengths and tables are filled in here. A line that is
 * no JSON stays as it is, as damage, and '#', '$' and '%' stand for extreme numbers.
 */
#include <zstd.h>

#include "storage/archive/ledger.h"
#include "storage/archive/mirror.h"
#include "storage/archive/s3_answer.h"
#include "storage/bundle.h"
#include "storage/pins.h"
#include "storage/playback.h"
#include "storage/reindex.h"
#include "storage/writer.h"
#include "tests/fuzz/files.h"
#include "tests/fuzz/targets.h"

#define UUID "00000000-0000-4000-8000-000000000000"

enum {
    CUES_PLAYED = 200,
    HTTP_NOT_FOUND = 404,
};

static json_t *parse(const char *line, size_t length)
{
    g_autoptr(GString) text = g_string_new_len(line, (gssize)length);
    g_string_replace(text, "#", "9223372036854775807", 0);
    g_string_replace(text, "$", "576460752303423488", 0);
    g_string_replace(text, "%", "-9223372036854775808", 0);
    return json_loads(text->str, 0, NULL);
}

static void append_bytes(GByteArray *file, GBytes *taken)
{
    g_byte_array_append(file, g_bytes_get_data(taken, NULL), g_bytes_get_size(taken));
    g_bytes_unref(taken);
}

static void append_record(GByteArray *file, json_t *json, const char *content, json_t *table)
{
    size_t size = content ? strlen(content) : 0;
    g_autofree uint8_t *frame = g_malloc(ZSTD_compressBound(size));
    size_t length = content ? ZSTD_compress(frame, ZSTD_compressBound(size), content, size, 1) : 0;
    Record record = {json, .position = file->len};
    if (content)
        json_object_update_missing_new(
            json, json_pack("{s:i, s:i}", "size", (int)size, "frame", (int)length));
    if (record_is(&record, "table"))
        json_object_update_missing_new(json, json_pack("{s:o}", "records", json_copy(table)));
    append_bytes(file, record_encode(json));
    g_byte_array_append(file, frame, length);
    record.length = file->len - record.position;
    record_table_add(table, &record);
}

static char *write_records(const char *directory, const char *name, const char *text)
{
    g_autoptr(GByteArray) file = g_byte_array_new();
    json_auto_t *table = json_array();
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        size_t length = strcspn(*line, "\t");
        json_auto_t *json = parse(*line, length);
        if (json)
            append_record(file, json, (*line)[length] ? *line + length + 1 : NULL, table);
        else
            g_byte_array_append(file, (const uint8_t *)*line, strlen(*line));
    }
    return fuzz_write(directory, name, file->data, file->len);
}

/* Returns how many of its bytes can be read. */
static uint64_t read_stream(Store *store, const CaptureInfo *capture, const StreamInfo *stream)
{
    GError *error = NULL;
    uint64_t readable = 0;
    g_autoptr(GArray) arrivals = g_array_new(false, false, sizeof(ArrivalMark));
    ChunkInfo chunk = {0};
    while (store_find_chunk(store, stream, chunk.offset + chunk.size, &chunk, NULL) && chunk.size) {
        g_autoptr(GBytes) bytes = store_read_chunk(store, capture, &chunk, &error);
        if (fuzz_went_well(bytes, &error))
            g_assert_cmpuint(g_bytes_get_size(bytes), ==, chunk.size);
        readable += bytes ? chunk.size : 0;
        store_arrival_marks(store, capture, stream, chunk.offset, arrivals);
    }
    g_autoptr(GArray) marks = g_array_new(false, false, sizeof(Mark));
    g_autoptr(GArray) holes = store_holes(store, capture, stream, NULL);
    g_auto(TargetSpan) span = {0};
    g_assert_true(holes && store_marks(store, stream, 0, INT64_MAX, marks, NULL) &&
                  store_target_span(store, capture, stream, stream->begin, &span, NULL) &&
                  store_arrival(store, capture, stream, stream->begin, &(Moment){0}, NULL));
    return readable;
}

static void read_notes(Store *store, const CaptureInfo *capture)
{
    g_autoptr(Notes) notes = notes_read(store, capture, NULL);
    g_auto(Shelf) shelf = {0};
    g_assert_true(notes && shelf_load(store, capture, notes, &shelf, NULL));
    g_assert_cmpuint(shelf.pinned_size, <=, shelf.size);
}

static uint64_t read_capture(Store *store, const CaptureInfo *capture)
{
    g_autoptr(GPtrArray) streams = store_streams(store, capture, NULL);
    uint64_t readable = 0;
    for (unsigned i = 0; i < streams->len; i++)
        readable += read_stream(store, capture, streams->pdata[i]);
    read_notes(store, capture);
    g_autoptr(Playback) playback =
        playback_new(store, capture, (PlaybackOptions){CHUNK_SIZE, false}, NULL);
    Cue cue = {.kind = CUE_MARK};
    for (unsigned i = 0; i < CUES_PLAYED && cue.kind != CUE_END; i++)
        g_assert_true(playback_next(playback, &cue, NULL));
    return readable;
}

static unsigned count_problems(Store *store)
{
    g_auto(Verdict) verdict = {0};
    GError *error = NULL;
    fuzz_went_well(store_verify(store, &verdict, &error), &error);
    return verdict.problems->len;
}

/* Whatever state a capture is in, recording goes on in it, and harms nothing that could be read. */
static void record_more(Store *store, const CaptureInfo *capture)
{
    uint64_t readable = read_capture(store, capture);
    GError *error = NULL;
    g_autoptr(Writer) writer =
        writer_open(store, &(WriterOptions){capture->name, .source = "more"}, &error);
    if (!fuzz_went_well(writer, &error))
        return;
    writer_arrive(writer, 4, g_get_monotonic_time(), g_get_real_time());
    g_assert_true(writer_append(writer, "more\xc2\xa0", 1, (const uint8_t *)"more", 4, NULL) &&
                  writer_finish(writer, NULL));
    g_assert_cmpuint(read_capture(store, capture), >=, readable + 4);
}

/* The parts are two packs of a capture, and its notes. */
static void fuzz_pack(const uint8_t *bytes, size_t size)
{
    static const char *const names[] = {"00000001.pack", "00000002.pack", NOTES_NAME};
    g_autoptr(FuzzDirectory) directory = fuzz_directory_new();
    g_autofree char *folder = g_build_filename(directory, "packs", UUID, NULL);
    g_mkdir_with_parents(folder, 0700);
    g_auto(GStrv) parts = fuzz_parts(bytes, size, G_N_ELEMENTS(names));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_free(write_records(folder, names[i], parts[i]));
    GError *error = NULL;
    if (!fuzz_went_well(store_reindex(directory, &(Rebuilt){0}, &error), &error))
        return;
    g_autoptr(Store) store = store_open(directory, &error);
    g_assert_no_error(error);
    count_problems(store);
    g_autoptr(GPtrArray) captures = store_captures(store, NULL);
    if (captures->len)
        record_more(store, captures->pdata[0]);
}

/* It arrives sound, or not at all. */
static void fuzz_bundle(const uint8_t *bytes, size_t size)
{
    g_autoptr(FuzzDirectory) directory = fuzz_directory_new();
    g_auto(GStrv) parts = fuzz_parts(bytes, size, 1);
    g_autofree char *path = write_records(directory, "bundle", parts[0]);
    g_autoptr(Store) store = store_open_or_create(directory, NULL);
    GError *error = NULL;
    bool is_imported = fuzz_went_well(bundle_import(store, path, NULL, &error), &error);
    g_autoptr(GPtrArray) captures = store_captures(store, NULL);
    g_assert_cmpuint(captures->len, ==, is_imported);
    g_assert_cmpuint(count_problems(store), ==, 0);
    if (is_imported)
        record_more(store, captures->pdata[0]);
}

/* It takes libcurl's place, so that no request leaves the process. */
static struct {
    const char *listing;
    GBytes *manifest;
    GBytes *catalogue;
    const char *url;
    size_t (*receive)(const void *bytes, size_t one, size_t size, void *context);
    void *context;
    long status;
} server;

static CURLcode take_option(CURL *handle G_GNUC_UNUSED, CURLoption option, ...)
{
    va_list values;
    va_start(values, option);
    if (option == CURLOPT_URL)
        server.url = va_arg(values, const char *);
    else if (option == CURLOPT_WRITEFUNCTION)
        server.receive = va_arg(values, __typeof__(server.receive));
    else if (option == CURLOPT_WRITEDATA)
        server.context = va_arg(values, void *);
    va_end(values);
    return CURLE_OK;
}

static CURLcode give_status(CURL *handle G_GNUC_UNUSED, CURLINFO info, ...)
{
    va_list values;
    va_start(values, info);
    *va_arg(values, long *) = server.status;
    va_end(values);
    return CURLE_OK;
}

static CURLcode answer(CURL *handle G_GNUC_UNUSED)
{
    bool lists = strchr(server.url, '?');
    GBytes *object = g_str_has_suffix(server.url, MANIFEST_NAME)  ? server.manifest
                     : g_str_has_suffix(server.url, ".catalogue") ? server.catalogue
                                                                  : NULL;
    const char *body = lists ? server.listing : "<Error><Code>NoSuchKey</Code></Error>";
    size_t size = strlen(body);
    if (object)
        body = g_bytes_get_data(object, &size);
    if (lists)
        server.listing = "<ListBucketResult><IsTruncated>false</IsTruncated></ListBucketResult>";
    server.status = object || lists ? HTTP_OK : HTTP_NOT_FOUND;
    return server.receive(body, 1, size, server.context) == size ? CURLE_OK : CURLE_WRITE_ERROR;
}

static Store *open_mirror(const char *directory)
{
    curl_give_back(curl_borrow(NULL));
    curl.curl_easy_setopt = take_option;
    curl.curl_easy_getinfo = give_status;
    curl.curl_easy_perform = answer;
    g_unsetenv("AWS_PROFILE");
    const char *keys = "aws_access_key_id = a\naws_secret_access_key = b\n";
    g_autofree char *credentials = fuzz_write(directory, "credentials", keys, strlen(keys));
    g_autofree char *settings =
        g_strdup_printf("{\"url\": \"s3://traces\", \"endpoint_url\": \"http://archive.invalid\", "
                        "\"credentials\": \"%s\"}",
                        credentials);
    g_free(fuzz_write(directory, MIRROR_FILE, settings, strlen(settings)));
    return store_open(directory, NULL);
}

static GBytes *catalogue_of(const char *text)
{
    GByteArray *catalogue = g_byte_array_new();
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    for (char **line = lines; *line; line++) {
        json_auto_t *entry = parse(*line, strlen(*line));
        append_bytes(catalogue,
                     entry ? catalogue_encode(entry) : g_bytes_new(*line, strlen(*line)));
    }
    return g_byte_array_free_to_bytes(catalogue);
}

static GBytes *manifest_of(const char *text, GBytes *catalogue)
{
    json_auto_t *manifest = parse(text, strlen(text));
    size_t index;
    json_t *capture;
    json_array_foreach (json_object_get(manifest, "captures"), index, capture)
        json_object_update_missing_new(
            capture, json_pack("{s:[{s:s}]}", "catalogues", "sha256", digest_of(catalogue).text));
    return manifest ? manifest_encode(manifest) : g_bytes_new(text, strlen(text));
}

static void check_as_refusal(const Store *store, const char *text)
{
    g_auto(Transfer) transfer = {.status = HTTP_NOT_FOUND, .answer = g_byte_array_new()};
    g_byte_array_append(transfer.answer, (const uint8_t *)text, strlen(text));
    Bucket bucket = {.url = (char *)mirror_url(store)};
    GError *error = NULL;
    s3_answer_is_passing(&transfer);
    g_assert_false(fuzz_went_well(s3_answer_check(&bucket, "key", &transfer, &error), &error));
}

/* The parts are the server's listing, a manifest, and a catalogue with an entry on each line. */
static void fuzz_manifest(const uint8_t *bytes, size_t size)
{
    g_autoptr(FuzzDirectory) directory = fuzz_directory_new();
    g_auto(GStrv) parts = fuzz_parts(bytes, size, 3);
    g_autoptr(GBytes) catalogue = server.catalogue = catalogue_of(parts[2]);
    g_autoptr(GBytes) manifest = server.manifest = manifest_of(parts[1], catalogue);
    server.listing = parts[0];
    g_autoptr(Store) store = open_mirror(directory);
    check_as_refusal(store, parts[0]);
    GError *error = NULL;
    if (!fuzz_went_well(mirror_refresh(store, NULL, &error), &error))
        return;
    json_auto_t *appliances = mirror_appliances(store, NULL);
    g_assert_nonnull(appliances);
    size_t index;
    json_t *listed;
    json_array_foreach (json_object_get(json_array_get(appliances, 0), "captures"), index, listed) {
        g_autoptr(CaptureInfo) capture =
            store_find_whole(store, json_text_at(listed, "name"), &error);
        if (fuzz_went_well(capture, &error))
            g_assert_cmpuint(read_capture(store, capture), ==, 0); /* the server has no pack */
    }
    count_problems(store);
}

const FuzzTarget storage_targets[] = {
    {"bundle", fuzz_bundle},
    {"manifest", fuzz_manifest},
    {"pack", fuzz_pack},
    {0},
};
