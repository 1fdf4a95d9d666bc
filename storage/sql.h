/* SQLite with cached statements and a sticky error: after a failure every statement does nothing,
 * so a caller runs several and asks once, with sql_check().
 * Threads: one at a time for each Sql and its queries. */
#pragma once

#include <sqlite3.h>
#include <stdint.h>

#include "base/error.h"

enum {
    SQL_PATIENCE_MS = 30000, /* unless sql_set_patience() sets another */
};

typedef struct Sql Sql;
typedef sqlite3_stmt Query;

/* The file must exist. It may be empty. */
Sql *sql_open(const char *path, GError **error);
void sql_close(Sql *sql);

/* Leaves the log's files in place when it closes, since a full disk has no room to make them. */
void sql_keep_log(Sql *sql);

/* What to advise if the file is damaged, in place of rebuilding the index. It must be a literal. */
void sql_set_remedy(Sql *sql, const char *remedy);

/* How long to wait for another writer before failing with ERROR_BUSY. */
void sql_set_patience(Sql *sql, int milliseconds);

/* Reports and clears the first failure since the last call. */
bool sql_check(Sql *sql, GError **error);

/* Several statements, with no parameters. */
void sql_script(Sql *sql, const char *script);

typedef struct SqlValue {
    const char *text; /* NULL for a number or bytes */
    int64_t number;
    GBytes *bytes;
} SqlValue;

#define SQL_BYTES(content) \
    {                      \
        .bytes = (content) \
    }

#define SQL_TEXT(string) \
    {                    \
        .text = (string) \
    }
#define SQL_INT(value)             \
    {                              \
        .number = (int64_t)(value) \
    }

/* The text must be a literal. Hold the result in a g_autoptr, so that no read stays open. */
#define sql_query(sql, text, ...)                              \
    sql_query_with(sql, text, (const SqlValue[]){__VA_ARGS__}, \
                   sizeof((const SqlValue[]){__VA_ARGS__}) / sizeof(SqlValue))
Query *sql_query_with(Sql *sql, const char *text, const SqlValue *values, size_t count);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, sqlite3_reset)

/* Moves to the next row. False at the end, and on failure. */
bool sql_next(Sql *sql, Query *query);

/* Runs a statement, and gives the first column of its first row, or 0. */
#define sql_run(sql, ...) sql_finish(sql, sql_query(sql, __VA_ARGS__))
int64_t sql_finish(Sql *sql, Query *query);

/* Commits the open transaction, or rolls it back after a failure. */
bool sql_commit(Sql *sql, GError **error);

static inline int64_t sql_int(Query *query, int column)
{
    return sqlite3_column_int64(query, column);
}

static inline GBytes *sql_bytes(Query *query, int column)
{
    const void *bytes = sqlite3_column_blob(query, column);
    return g_bytes_new(bytes, sqlite3_column_bytes(query, column));
}

static inline const char *sql_text(Query *query, int column)
{
    return (const char *)sqlite3_column_text(query, column);
}
