/* A JSON object that is kept as a file of records, each of which changes some of its members.
 * Threads: one at a time for each Journal and its copies. */
#pragma once

#include "base/error.h"
#include "base/json.h"

typedef struct Journal {
    json_t *entries; /* the members are shared between copies, and so replaced, never changed */
    json_t *changes; /* not yet saved */
    uint64_t size;   /* of the sound part of the file */
    uint64_t entries_written;
    bool damaged;
} Journal;

/* A file that is absent is empty. A damaged record costs its own changes alone. */
Journal *journal_load(const char *path, GError **error);
Journal *journal_copy(const Journal *journal);
void journal_free(Journal *journal);

/* Takes the value. NULL removes the member. */
void journal_set(Journal *journal, const char *key, json_t *value);

/* Makes the changes durable, all or none. Nobody else may have saved since it was loaded. */
bool journal_save(Journal *journal, const char *path, GError **error);
