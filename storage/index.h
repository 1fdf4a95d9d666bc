/* The catalogue's schema, and what each record does to it.
 * Threads: one at a time for each Sql. */
#pragma once

#include "storage/record.h"
#include "storage/sql.h"

typedef enum Seal {
    SEAL_NONE,
    SEAL_ROTATED,
    SEAL_CLOSED, /* its recorder stopped in good order */
} Seal;

/* How far a capture is indexed. All zeros if not at all. */
typedef struct IndexEnd {
    int64_t pack;
    uint64_t size;
    Seal seal;
} IndexEnd;

/* Makes the tables in an empty file. */
void index_create(Sql *sql);

/* Refuses an index of a newer format. */
bool index_check(Sql *sql, const char *directory, GError **error);
bool format_check(int64_t format, const char *directory, GError **error);

IndexEnd index_end(Sql *sql, int64_t capture);

/* Applies an array of one pack's Record, but for those that are in. They must be durable. */
bool index_apply(Sql *sql, int64_t capture, const GArray *records, GError **error);

/* Forgets a pack, and each target description that then holds for no byte. */
bool index_drop_pack(Sql *sql, int64_t capture, int64_t pack, GError **error);

bool index_drop_capture(Sql *sql, int64_t capture, GError **error);

/* The same three, within the caller's transaction. */
void index_add(Sql *sql, int64_t capture, const GArray *records);
void index_remove_pack(Sql *sql, int64_t capture, int64_t pack);
void index_remove_capture(Sql *sql, int64_t capture);

/* Likewise. It leaves the keys of the capture and its streams, which readers hold. */
void index_empty_capture(Sql *sql, int64_t capture);
