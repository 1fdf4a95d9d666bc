/* Makes, opens, locks and deletes the file of a capture's summaries. */
#include <sys/file.h>

#include "storage/summaries_private.h"

enum {
    SUMMARIES_FORMAT = 1,
};

static const char *const file_names[] = {SUMMARIES_NAME, SUMMARIES_NAME "-wal",
                                         SUMMARIES_NAME "-shm"};

static const char schema[] =
    "PRAGMA page_size = 1024; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; BEGIN;"
    "CREATE TABLE node ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT, stream TEXT, level INTEGER, start INTEGER,"
    "  end INTEGER, print INTEGER, origin INTEGER, names INTEGER, overtaken INTEGER DEFAULT 0,"
    "  UNIQUE (stream, level, start));"
    "CREATE INDEX overtaken_node ON node (stream, start) WHERE overtaken;"
    "CREATE TABLE field (id INTEGER PRIMARY KEY, bytes BLOB);"
    "CREATE TABLE names (bytes BLOB);"
    "CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = ascii, detail = none, columnsize = "
    "0);"
    "CREATE TRIGGER forget AFTER DELETE ON node BEGIN"
    "  DELETE FROM field WHERE id BETWEEN 4 * old.id AND 4 * old.id + 3;"
    "  DELETE FROM words WHERE rowid = old.id; END;"
    "PRAGMA user_version = 1";

static bool delete_files(const char *directory, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(file_names); i++) {
        g_autofree char *path = g_build_filename(directory, file_names[i], NULL);
        if (!disk_remove(path, error))
            return false;
    }
    return true;
}

static DiskFile *lock(const char *directory, GError **error)
{
    g_autofree char *path = g_build_filename(directory, "summaries.lock", NULL);
    g_autoptr(DiskFile) file = disk_open(path, DISK_UPDATE, NULL);
    if (!file && !(file = disk_open(path, DISK_CREATE, error)))
        return NULL;
    if (disk_lock(file, LOCK_EX, 0))
        return g_steal_pointer(&file);
    error_as(error, ERROR_BUSY, "%s: another program is indexing this capture; let it finish",
             path);
    return NULL;
}

uint64_t summaries_size(const Store *store, const CaptureInfo *capture)
{
    g_autofree char *directory = store_capture_directory(store, capture->uuid);
    uint64_t size = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(file_names); i++) {
        g_autofree char *path = g_build_filename(directory, file_names[i], NULL);
        struct stat status;
        size += stat(path, &status) == 0 ? status.st_size : 0;
    }
    return size;
}

int64_t summaries_changed_at(const Store *store, const CaptureInfo *capture)
{
    g_autofree char *directory = store_capture_directory(store, capture->uuid);
    int64_t latest = 0;

    /* Readers touch the last of the files, and leave an empty log. */
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(file_names); i++) {
        g_autofree char *path = g_build_filename(directory, file_names[i], NULL);
        struct stat status;
        if (stat(path, &status) == 0 && status.st_size)
            latest = MAX(latest, disk_modified_ns(&status));
    }
    return latest;
}

bool summaries_delete(Store *store, const CaptureInfo *capture, GError **error)
{
    g_autofree char *directory = store_capture_directory(store, capture->uuid);
    g_autoptr(DiskFile) held = store_check_writable(store, error) ? lock(directory, error) : NULL;
    return held && delete_files(directory, error);
}

static Sql *open_existing(const char *directory)
{
    g_autofree char *path = g_build_filename(directory, SUMMARIES_NAME, NULL);
    Sql *sql = g_file_test(path, G_FILE_TEST_EXISTS) ? sql_open(path, NULL) : NULL;
    if (sql &&
        sql_finish(sql, sql_query_with(sql, "PRAGMA user_version", NULL, 0)) != SUMMARIES_FORMAT)
        g_clear_pointer(&sql, sql_close);
    return sql;
}

static Sql *create(const Store *store, const char *uuid, const char *directory, GError **error)
{
    g_autofree char *path = g_build_filename(directory, SUMMARIES_NAME, NULL);
    g_autoptr(DiskFile) file =
        delete_files(directory, error) ? disk_open(path, DISK_CREATE, error) : NULL;
    if (!file)
        return NULL;
    g_clear_pointer(&file, disk_close); /* closing it later would drop SQLite's locks */
    Sql *sql = sql_open(path, error);
    g_autoptr(GPtrArray) names = summaries_sent_names(store, uuid);
    if (sql) {
        sql_script(sql, schema);
        for (unsigned i = 0; i < names->len; i++)
            sql_run(sql, "INSERT INTO names VALUES (?)", SQL_BYTES(names->pdata[i]));
        sql_script(sql, "COMMIT");
    }
    if (sql && !sql_check(sql, error))
        g_clear_pointer(&sql, sql_close);
    return sql;
}

static Summaries *wrap(Sql *sql, const char *directory, DiskFile *held)
{
    Summaries *summaries = g_new(Summaries, 1);
    *summaries = (Summaries){sql, g_strdup(directory), held, .decompressor = ZSTD_createDCtx()};
    if (sql)
        sql_script(sql, "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -1024;"
                        "PRAGMA journal_size_limit = 262144; PRAGMA wal_autocheckpoint = 256");
    return summaries;
}

Summaries *summaries_open(Store *store, const CaptureInfo *capture)
{
    g_autofree char *directory = store_capture_directory(store, capture->uuid);
    Sql *sql = open_existing(directory);
    Summaries *summaries = sql || store->far ? wrap(sql, directory, NULL) : NULL;
    if (store->far) {
        summaries->far = store;
        summaries->uuid = g_strdup(capture->uuid);
    }
    return summaries;
}

Summaries *summaries_open_to_write(Store *store, const CaptureInfo *capture, GError **error)
{
    g_autofree char *directory = store_capture_directory(store, capture->uuid);
    g_autoptr(DiskFile) held = store_check_writable(store, error) ? lock(directory, error) : NULL;
    Sql *sql = held ? open_existing(directory) : NULL;
    if (!held || (!sql && !(sql = create(store, capture->uuid, directory, error))))
        return NULL;
    Summaries *summaries = wrap(sql, directory, g_steal_pointer(&held));
    summaries->compressor = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(summaries->compressor, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(summaries->compressor, ZSTD_c_checksumFlag, 1);
    return summaries;
}

void summaries_close(Summaries *summaries)
{
    g_clear_pointer(&summaries->sql, sql_close);
    g_free(summaries->uuid);
    if (summaries->lock && summaries->is_damaged)
        delete_files(summaries->directory, NULL);
    g_clear_pointer(&summaries->lock, disk_close);
    ZSTD_freeCCtx(summaries->compressor);
    ZSTD_freeDCtx(summaries->decompressor);
    g_free(summaries->directory);
    g_free(summaries);
}
