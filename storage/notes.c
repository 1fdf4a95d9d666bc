#include "storage/notes.h"

#include <sys/file.h>
#include <sys/stat.h>

#include "storage/journal.h"
#include "storage/record.h"
#include "storage/store_private.h"

enum {
    LOCK_PATIENCE_US = 3 * G_USEC_PER_SEC,
};

struct Notes {
    const CaptureInfo *capture;
    char *path;
    DiskFile *lock;
    Journal *journal;
};

typedef struct Key {
    char text[24];
} Key;

static Key key_of(int64_t id)
{
    Key key;
    g_snprintf(key.text, sizeof key.text, "%" PRId64, id);
    return key;
}

/* Retention and every decode read them, so the store remembers the last that it read. */
Notes *notes_read(Store *store, const CaptureInfo *capture, GError **error)
{
    g_autofree char *path = store_capture_path(store, capture->uuid, NOTES_NAME);
    struct stat status = {0};
    stat(path, &status);
    g_autofree char *version =
        g_strdup_printf("%s %ju %jd %" PRId64, path, (uintmax_t)status.st_ino,
                        (intmax_t)status.st_size, disk_modified_ns(&status));
    if (g_strcmp0(version, store->notes_version) != 0) {
        Journal *journal = journal_load(path, error);
        if (!journal)
            return NULL;
        g_clear_pointer(&store->notes, journal_free);
        g_free(store->notes_version);
        store->notes = journal;
        store->notes_version = g_steal_pointer(&version);
    }
    Notes notes = {capture, g_steal_pointer(&path), NULL, journal_copy(store->notes)};
    return g_memdup2(&notes, sizeof notes);
}

Notes *notes_edit(Store *store, const CaptureInfo *capture, GError **error)
{
    g_autofree char *directory = store_capture_directory(store, capture->uuid);
    g_autoptr(DiskFile) lock =
        store_check_writable(store, error) ? disk_open(directory, DISK_READ, error) : NULL;
    if (!lock ||
        (!disk_lock(lock, LOCK_EX, LOCK_PATIENCE_US) &&
         !error_as(error, ERROR_BUSY,
                   "capture '%s': another program is editing its notes; try again", capture->name)))
        return NULL;
    Notes *notes = notes_read(store, capture, error);
    if (notes)
        notes->lock = g_steal_pointer(&lock);
    return notes;
}

bool notes_save(Notes *notes, GError **error)
{
    return journal_save(notes->journal, notes->path, error);
}

void notes_free(Notes *notes)
{
    g_clear_pointer(&notes->lock, disk_close);
    journal_free(notes->journal);
    g_free(notes->path);
    g_free(notes);
}

bool notes_are_damaged(const Notes *notes)
{
    return notes->journal->damaged;
}

json_t *notes_list(const Notes *notes)
{
    json_t *list = json_array();
    const char *key;
    json_t *value;
    json_object_foreach (notes->journal->entries, key, value)
        if (g_ascii_isdigit(*key))
            json_array_append(list, value);
    return list;
}

const json_t *notes_find(const Notes *notes, int64_t id, GError **error)
{
    const json_t *note = json_object_get(notes->journal->entries, key_of(id).text);
    if (!note)
        error_as(error, ERROR_NOT_FOUND,
                 "capture '%s': it has no note %" PRId64 "; see tracekeep notes",
                 notes->capture->name, id);
    return note;
}

json_t *note_new(const char *kind, const Moment *moment)
{
    return record_json_new(kind, moment);
}

bool note_is(const json_t *note, const char *kind)
{
    return g_strcmp0(json_text_at(note, "type"), kind) == 0;
}

Moment note_moment(const json_t *note)
{
    return record_moment(&(Record){.json = (json_t *)note});
}

bool note_is_in_range(const json_t *note)
{
    return record_is_in_range(note) && record_is_in_range(json_object_get(note, "pin"));
}

static bool make_room(Notes *notes, GError **error)
{
    if (json_object_size(notes->journal->entries) < NOTE_COUNT_LIMIT)
        return true;
    json_auto_t *list = notes_list(notes);
    if (json_array_size(list) < NOTE_COUNT_LIMIT)
        return true;
    size_t index;
    json_t *note;
    json_array_foreach (list, index, note) {
        if ((note_is(note, "trigger") || note_is(note, "unwatched")) &&
            !json_object_get(note, "pin")) {
            notes_remove(notes, json_number_at(note, "id"));
            return true;
        }
    }
    return error_usage(error,
                       "capture '%s': it has the most notes that it can, %d; delete or unpin some",
                       notes->capture->name, NOTE_COUNT_LIMIT);
}

bool notes_add(Notes *notes, json_t *note, GError **error)
{
    if (!make_room(notes, error))
        return false;
    int64_t id = json_integer_value(notes_setting(notes, "last_id")) + 1;
    while (notes_find(notes, id, NULL))
        id++;
    notes_set(notes, "last_id", json_integer(id));
    json_object_set_new(note, "id", json_integer(id));
    notes_put(notes, note);
    return true;
}

void notes_put(Notes *notes, json_t *note)
{
    journal_set(notes->journal, key_of(json_number_at(note, "id")).text, json_deep_copy(note));
}

void notes_remove(Notes *notes, int64_t id)
{
    journal_set(notes->journal, key_of(id).text, NULL);
}

const json_t *notes_setting(const Notes *notes, const char *key)
{
    return json_object_get(notes->journal->entries, key);
}

void notes_set(Notes *notes, const char *key, json_t *value)
{
    const json_t *old = notes_setting(notes, key);
    if (old != value && !json_equal(old, value))
        journal_set(notes->journal, key, value);
    else
        json_decref(value);
}

uint64_t places_offset(const json_t *places, const StreamInfo *stream)
{
    size_t index;
    json_t *place;
    json_array_foreach (places, index, place)
        if (json_integer_value(json_array_get(place, 1)) == stream->id &&
            g_strcmp0(json_string_value(json_array_get(place, 0)), stream->buffer) == 0)
            return json_integer_value(json_array_get(place, 2));
    return 0;
}

void places_set(json_t *places, const StreamInfo *stream, uint64_t offset)
{
    json_t *place = json_pack("[s, i, I]", stream->buffer, stream->id, (json_int_t)offset);
    for (size_t i = 0; i < json_array_size(places); i++) {
        const json_t *old = json_array_get(places, i);
        if (json_equal(json_array_get(old, 1), json_array_get(place, 1)) &&
            json_equal(json_array_get(old, 0), json_array_get(place, 0))) {
            json_array_set_new(places, i, place);
            return;
        }
    }
    json_array_append_new(places, place);
}
