/* The file in which a capture's summaries are kept, as a tree of nodes with opaque fields. It is a
 * cache: what is missing or damaged reads as absent.
 * Threads: one at a time for each Summaries and the Store that it was opened from. */
#pragma once

#include "storage/store.h"

typedef struct Summaries Summaries;

typedef enum NodeField {
    FIELD_SUMMARY,
    FIELD_COVERAGE,
    FIELD_CHECKPOINTS,
    FIELD_SKETCH,
    FIELD_COUNT, /* the file has room for no more */
} NodeField;

typedef struct StoredNode {
    int64_t id; /* negative in an archive */
    unsigned level;
    uint64_t from;
    uint64_t to;
    int64_t print;   /* of all that its content depends on */
    uint64_t origin; /* where the run that made it began with no knowledge of the past */
    unsigned names;  /* how many there were when it was written */
} StoredNode;

/* NULL if there is none that can be read. */
Summaries *summaries_open(Store *store, const CaptureInfo *capture);

/* Makes it afresh if need be. Fails with ERROR_BUSY while another has it for writing. */
Summaries *summaries_open_to_write(Store *store, const CaptureInfo *capture, GError **error);
void summaries_close(Summaries *summaries);

/* Of the files, in bytes. */
uint64_t summaries_size(const Store *store, const CaptureInfo *capture);

/* A time, which differs after each change. */
int64_t summaries_changed_at(const Store *store, const CaptureInfo *capture);

/* Fails with ERROR_BUSY while they are being written. */
bool summaries_delete(Store *store, const CaptureInfo *capture, GError **error);

/* By its level and start. */
bool summaries_find(Summaries *summaries, const StreamInfo *stream, StoredNode *node);

/* By its level, start and end, among those of an archive that the store reads through. */
bool summaries_find_archived(Summaries *summaries, const StreamInfo *stream, StoredNode *node);

bool summaries_have_any(Summaries *summaries, const StreamInfo *stream, uint64_t from, uint64_t to);
GBytes *summaries_read(Summaries *summaries, const StoredNode *node, NodeField field);

/* Of GBytes: what all of summaries_add_names() were given, in order. NULL if one is damaged. */
GPtrArray *summaries_names(Summaries *summaries);

/* Of uint64_t, in order: the starts of the nodes whose words fit the FTS5 query. NULL on failure.
 */
GArray *summaries_match(Summaries *summaries, const StreamInfo *stream, const char *query);

/* The start of the first node of level 0 that a run from further back has reached. */
bool summaries_first_overtaken(Summaries *summaries, const StreamInfo *stream, uint64_t *from);

/* The changes below last from the next commit on. */
void summaries_add_names(Summaries *summaries, GBytes *names);

/* Takes the place of the nodes that it overlaps at its level and above. Fields may be NULL. */
void summaries_put(Summaries *summaries, const StreamInfo *stream, const StoredNode *node,
                   GBytes *const fields[FIELD_COUNT], const char *words);

void summaries_drop_field(Summaries *summaries, const StoredNode *node, NodeField field);

/* Those that start there. */
void summaries_drop(Summaries *summaries, const StreamInfo *stream, uint64_t from, uint64_t to);

/* A file that proves to be damaged is deleted. */
bool summaries_commit(Summaries *summaries, GError **error);
