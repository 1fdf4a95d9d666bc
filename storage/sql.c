#include "storage/sql.h"

#include "storage/disk_gate.h"

struct Sql {
    sqlite3 *database;
    char *path;
    GHashTable *statements; /* by the address of their text */
    GError *failure;
    const char *remedy;
};

static const char *remedy_for(const Sql *sql, int code)
{
    switch (code) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
        return "check the disk and its free space";
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR:
        return sql->remedy;
    case SQLITE_BUSY:
        return "stop the other program that holds it";
    default:
        return "check the owner and permissions of the store";
    }
}

static ErrorCode error_code(Sql *sql, int code)
{
    if (code == SQLITE_FULL || sqlite3_extended_errcode(sql->database) == SQLITE_IOERR_SHMSIZE)
        return ERROR_NO_SPACE;
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return ERROR_DAMAGED;
    return code == SQLITE_BUSY ? ERROR_BUSY : ERROR_FAILED;
}

static bool note(Sql *sql, int code)
{
    if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE && !sql->failure)
        error_as(&sql->failure, error_code(sql, code), "%s: %s; %s", sql->path,
                 sqlite3_errmsg(sql->database), remedy_for(sql, code));
    return !sql->failure;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

Sql *sql_open(const char *path, GError **error)
{
    Sql *sql = g_new0(Sql, 1);
    sql->path = g_strdup(path);
    sql->remedy = "rebuild it from the packs with tracekeep reindex";
    sql->statements = g_hash_table_new_full(NULL, NULL, NULL, finalize);

    /* An absolute path, since SQLite takes one that starts with "file:" for a URI. */
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    if (note(sql,
             sqlite3_open_v2(absolute, &sql->database, SQLITE_OPEN_READWRITE, disk_gate_vfs())))
        sql_set_patience(sql, SQL_PATIENCE_MS);
    if (sql_check(sql, error))
        return sql;
    sql_close(sql);
    return NULL;
}

void sql_close(Sql *sql)
{
    g_hash_table_unref(sql->statements);
    sqlite3_close(sql->database);
    g_clear_error(&sql->failure);
    g_free(sql->path);
    g_free(sql);
}

void sql_keep_log(Sql *sql)
{
    sqlite3_file_control(sql->database, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){true});
}

void sql_set_remedy(Sql *sql, const char *remedy)
{
    sql->remedy = remedy;
}

void sql_set_patience(Sql *sql, int milliseconds)
{
    sqlite3_busy_timeout(sql->database, milliseconds);
}

bool sql_check(Sql *sql, GError **error)
{
    if (!sql->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&sql->failure));
    return false;
}

void sql_script(Sql *sql, const char *script)
{
    if (!sql->failure)
        note(sql, sqlite3_exec(sql->database, script, NULL, NULL, NULL));
}

static int bind_value(Query *query, int number, const SqlValue *value)
{
    if (value->bytes)
        return sqlite3_bind_blob64(query, number, g_bytes_get_data(value->bytes, NULL),
                                   g_bytes_get_size(value->bytes), SQLITE_TRANSIENT);
    return value->text ? sqlite3_bind_text(query, number, value->text, -1, SQLITE_TRANSIENT)
                       : sqlite3_bind_int64(query, number, value->number);
}

Query *sql_query_with(Sql *sql, const char *text, const SqlValue *values, size_t count)
{
    if (sql->failure)
        return NULL;
    Query *query = g_hash_table_lookup(sql->statements, text);
    if (!query) {
        if (!note(sql, sqlite3_prepare_v2(sql->database, text, -1, &query, NULL)))
            return NULL;
        g_hash_table_insert(sql->statements, (void *)text, query);
    }
    for (int i = 0; i < (int)count; i++)
        note(sql, bind_value(query, i + 1, &values[i]));
    return query;
}

bool sql_next(Sql *sql, Query *query)
{
    if (sql->failure)
        return false;
    int code = sqlite3_step(query);
    return note(sql, code) && code == SQLITE_ROW;
}

int64_t sql_finish(Sql *sql, Query *query)
{
    int64_t value = sql_next(sql, query) ? sql_int(query, 0) : 0;
    note(sql, sqlite3_reset(query));
    return value;
}

bool sql_commit(Sql *sql, GError **error)
{
    sql_script(sql, "COMMIT");
    if (sql->failure)
        sqlite3_exec(sql->database, "ROLLBACK", NULL, NULL, NULL);
    return sql_check(sql, error);
}
