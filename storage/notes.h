/* What is said about a capture after its bytes were recorded: bookmarks, triggers, their pins, and
 * attached firmware. Any process may edit them while another records. Each note is a JSON object;
 * docs/formats.md gives the fields.
 * Threads: one at a time for each Store and its Notes. */
#pragma once

#include "base/json.h"
#include "storage/store.h"

enum {
    NOTE_COUNT_LIMIT = 10000,
};

typedef struct Notes Notes;

/* The store and the capture must outlive the notes. */
Notes *notes_read(Store *store, const CaptureInfo *capture, GError **error);

/* Until they are freed, nobody else edits them, and no pack of the capture is deleted. */
Notes *notes_edit(Store *store, const CaptureInfo *capture, GError **error);
bool notes_save(Notes *notes, GError **error);

void notes_free(Notes *notes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Notes, notes_free)

/* Whether a record of their file is damaged, and so a change lost. */
bool notes_are_damaged(const Notes *notes);

/* A new array of the notes, oldest first. To change one, put a changed copy. */
json_t *notes_list(const Notes *notes);
const json_t *notes_find(const Notes *notes, int64_t id, GError **error);

json_t *note_new(const char *kind, const Moment *moment);
bool note_is(const json_t *note, const char *kind);
Moment note_moment(const json_t *note);

/* For one that comes from elsewhere: whether its times and places can be reckoned with. */
bool note_is_in_range(const json_t *note);

/* Gives the note its "id". At the limit it takes the place of the oldest unpinned trigger. */
bool notes_add(Notes *notes, json_t *note, GError **error);
void notes_put(Notes *notes, json_t *note);
void notes_remove(Notes *notes, int64_t id);

/* Other state that belongs with them. The key is no number, and the value is taken. */
const json_t *notes_setting(const Notes *notes, const char *key);
void notes_set(Notes *notes, const char *key, json_t *value);

/* A list of [buffer, id, offset]. A stream that it leaves out began later, and so has offset 0. */
uint64_t places_offset(const json_t *places, const StreamInfo *stream);
void places_set(json_t *places, const StreamInfo *stream, uint64_t offset);
