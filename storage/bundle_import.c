#include "storage/bundle.h"
#include "storage/record.h"
#include "storage/writer.h"

#define BUNDLE_START "{\"type\":\"bundle\""
#define IMAGE_SIZE_LIMIT (UINT64_C(2) << 30)

enum {
    JSON_POSITION = 8,
};

typedef struct Import {
    Store *store;
    DiskFile *file;
    uint64_t size;
    Writer *writer;
    GByteArray *image;
    json_t *notes;
} Import;

bool bundle_recognize(const char *path)
{
    g_autoptr(DiskFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? disk_open(path, DISK_READ, NULL) : NULL;
    g_autoptr(GBytes) start =
        file ? disk_read(file, JSON_POSITION, strlen(BUNDLE_START), NULL) : NULL;
    return start && memcmp(g_bytes_get_data(start, NULL), BUNDLE_START, strlen(BUNDLE_START)) == 0;
}

static bool refuse(const Import *import, uint64_t position, GError **error)
{
    return error_fail(error,
                      "%s: damaged or cut short at byte %" PRIu64 "; copy or export it again",
                      import->file->path, position);
}

static bool take_image(Import *import, const Record *record, GBytes *part, GError **error)
{
    GByteArray *image = import->image;
    if (image->len + g_bytes_get_size(part) > IMAGE_SIZE_LIMIT)
        return error_fail(error, "%s: it has an image of over 2 GiB; export it again",
                          import->file->path);
    g_byte_array_append(image, g_bytes_get_data(part, NULL), g_bytes_get_size(part));
    if (!json_is_true(json_object_get(record->json, "last")))
        return true;
    g_autoptr(GBytes) content = g_byte_array_free_to_bytes(image);
    import->image = g_byte_array_new();
    g_autofree char *hash = store_put_image(import->store, content, error);
    return hash != NULL;
}

static bool take_note(Import *import, const Record *record, GError **error)
{
    json_t *note = json_object_get(record->json, "note");
    if (!json_text_at(note, "type") || !note_is_in_range(note))
        return refuse(import, record->position, error);
    json_array_append(import->notes, note);
    return json_array_size(import->notes) <= NOTE_COUNT_LIMIT ||
           error_fail(error, "%s: it has over %d notes; export a shorter range", import->file->path,
                      NOTE_COUNT_LIMIT);
}

static bool take(Import *import, const Record *record, GError **error)
{
    if (record_is(record, "gap") || record_is(record, "trigger") || record_is(record, "target"))
        return writer_replay(import->writer, record->json, NULL, error);
    if (record_is(record, "note"))
        return take_note(import, record, error);
    bool is_chunk = record_is(record, "chunk");
    g_autoptr(GBytes) bytes = is_chunk || record_is(record, "image")
                                  ? record_read_chunk(import->file, record, NULL)
                                  : NULL;
    if (!bytes || !g_bytes_get_size(bytes))
        return refuse(import, record->position, error);
    return is_chunk ? writer_replay(import->writer, record->json, bytes, error)
                    : take_image(import, record, bytes, error);
}

static bool take_records(Import *import, uint64_t position, GError **error)
{
    for (;;) {
        g_auto(Record) record = {0};
        if (!record_read(import->file, 0, position, import->size, &record))
            return refuse(import, position, error);
        if (record_is(&record, "end"))
            return true;
        if (!take(import, &record, error))
            return false;
        position += record.length;
    }
}

/* The packs are numbered anew, so a pin that was shortened gets its whole window. */
static bool save_notes(Import *import, GError **error)
{
    g_autoptr(Notes) notes = notes_edit(import->store, writer_capture(import->writer), error);
    size_t index;
    json_t *note;
    json_array_foreach (import->notes, index, note) {
        json_object_del(json_object_get(note, "pin"), "first_pack");
        json_object_del(json_object_get(note, "pin"), "last_pack");
        if (!notes || !notes_add(notes, note, error))
            return false;
    }
    return notes && notes_save(notes, error);
}

static bool fill(Import *import, const Record *header, const char *name, GError **error)
{
    const char *source = json_text_at(header->json, "source");
    WriterOptions options = {name, source ? source : "",
                             json_is_true(json_object_get(header->json, "simulated")),
                             .origin = header->json};
    g_autoptr(Writer) writer = import->writer = writer_open(import->store, &options, error);
    return writer && take_records(import, header->length, error) && writer_finish(writer, error) &&
           save_notes(import, error);
}

bool bundle_import(Store *store, const char *path, const char *name, GError **error)
{
    g_autoptr(DiskFile) file = disk_open(path, DISK_READ, error);
    Import import = {.store = store, .file = file};
    g_auto(Record) header = {0};
    if (!file || !disk_size(file, &import.size, error))
        return false;
    if (!record_read(file, 0, 0, import.size, &header) || !json_text_at(header.json, "name"))
        return refuse(&import, 0, error);
    if (json_number_at(header.json, "format") > BUNDLE_FORMAT)
        return error_fail(error,
                          "%s: the bundle has format %" PRId64
                          ", and this version reads up to %d; install a newer tracekeep",
                          path, json_number_at(header.json, "format"), BUNDLE_FORMAT);
    name = name ? name : json_text_at(header.json, "name");
    g_autoptr(CaptureInfo) existing = store_find_capture(store, name, NULL);
    if (existing)
        return error_fail(
            error, "capture '%s': it exists, and a bundle makes a new one; give another --name",
            name);

    g_autoptr(GError) cause = NULL;
    import.image = g_byte_array_new();
    import.notes = json_array();
    bool done = fill(&import, &header, name, &cause);
    g_byte_array_unref(import.image);
    json_decref(import.notes);
    g_autoptr(CaptureInfo) begun =
        done || error_is(cause, ERROR_BUSY) ? NULL : store_find_capture(store, name, NULL);
    if (begun)
        store_delete_capture(store, begun, NULL);
    if (!done)
        g_propagate_error(error, g_steal_pointer(&cause));
    return done;
}
