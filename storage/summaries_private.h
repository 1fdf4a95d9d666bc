/* What the summaries' file shares with the archive, which holds copies of its nodes.
 * Threads: one at a time for each Summaries and Sql. */
#pragma once

#include <zstd.h>

#include "storage/store_private.h"
#include "storage/summaries.h"

#define SUMMARIES_NAME "summaries.sqlite"

struct Summaries {
    Sql *sql; /* NULL if all that there is is in the archive */
    char *directory;
    DiskFile *lock; /* NULL unless it is open for writing */
    bool has_changes;
    bool is_damaged;
    ZSTD_CCtx *compressor;
    ZSTD_DCtx *decompressor;

    Store *far; /* NULL unless the archive's nodes may be used */
    char *uuid;
};

/* The catalogue's numbers change when it is rebuilt. */
const char *summaries_stream_key(const StreamInfo *stream);

/* These give zstd frames, as they are stored. */
GBytes *summaries_field_frame(Sql *sql, int64_t node, NodeField field);
GPtrArray *summaries_own_names(Sql *sql);
GPtrArray *summaries_far_names(Sql *ledger, const char *uuid);
GBytes *summaries_far_frame(Summaries *summaries, const StoredNode *node, NodeField field);

/* Nodes name functions by number, so two sets of them go together only if this holds. */
bool summaries_names_extend(const GPtrArray *names, const GPtrArray *earlier);

/* For a new file, which must go on from the names that the store has archived. */
GPtrArray *summaries_sent_names(const Store *store, const char *uuid);

bool summaries_far_have_any(Summaries *summaries, const StreamInfo *stream, uint64_t from,
                            uint64_t to);

/* Appends the starts of the archive's nodes whose words fit. */
bool summaries_far_match(Summaries *summaries, const StreamInfo *stream, const char *query,
                         GArray *starts);
