/* Opens a store, and knows where its files lie. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/log.h"
#include "storage/archive/far.h"
#include "storage/catch_up.h"
#include "storage/index.h"
#include "storage/journal.h"
#include "storage/reindex.h"

#define LOCK_NAME "lock"

enum {
    REINDEX_PATIENCE_US = 60 * G_USEC_PER_SEC,
    CREATION_TRIES = 200,
};

static bool no_store(const char *directory, GError **error)
{
    return error_as(error, ERROR_NOT_FOUND,
                    "%s: no store is there; check --store, or record or import a capture first",
                    directory);
}

Store *store_hold(const char *directory, int lock_kind, GError **error)
{
    if (access(directory, F_OK) != 0 && errno == ENOENT) {
        no_store(directory, error);
        return NULL;
    }
    g_autoptr(Store) store = g_new0(Store, 1);
    store->directory = g_strdup(directory);
    store->hold = disk_open(directory, DISK_READ, error);
    if (!store->hold)
        return NULL;
    if (disk_lock(store->hold, lock_kind, lock_kind == LOCK_SH ? REINDEX_PATIENCE_US : 0))
        return g_steal_pointer(&store);
    error_as(error, ERROR_BUSY, "%s: %s", directory,
             lock_kind == LOCK_SH ? "its index is being rebuilt; wait for that to end"
                                  : "another tracekeep has it open; stop that one first");
    return NULL;
}

static bool open_index(Store *store, GError **error)
{
    g_autofree char *path = store_path(store, INDEX_NAME);
    g_autofree char *packs = store_path(store, "packs");
    if (access(path, R_OK) == 0)
        return (store->sql = sql_open(path, error)) &&
               index_check(store->sql, store->directory, error);
    if (errno != ENOENT)
        return error_errno(error, errno, "%s", path);
    if (access(packs, F_OK) != 0)
        return no_store(store->directory, error);
    return error_as(error, ERROR_DAMAGED,
                    "%s: it is missing; rebuild it from the packs with tracekeep reindex", path);
}

static bool open_mirror(Store *store, const json_t *settings, GError **error)
{
    g_autofree char *path = ledger_path(store, json_text_at(settings, "url"));
    store->is_mirror = true;
    return (store->far = far_new(store, settings, error)) &&
           (store->sql = ledger_open(path, true, error));
}

bool store_is_mirror(const Store *store)
{
    return store->is_mirror;
}

bool store_check_writable(const Store *store, GError **error)
{
    return !store->is_mirror || error_usage(error,
                                            "%s: an archive can only be read; export a bundle, and "
                                            "import that into a store of your own",
                                            store->far->bucket->url);
}

Store *store_open(const char *directory, GError **error)
{
    g_autoptr(Store) store = store_hold(directory, LOCK_SH, error);
    json_auto_t *settings = store ? settings_load(store, MIRROR_FILE) : NULL;
    if (settings)
        return open_mirror(store, settings, error) ? g_steal_pointer(&store) : NULL;
    return store && open_index(store, error) && catch_up_store(store, error)
               ? g_steal_pointer(&store)
               : NULL;
}

/* Two programs may come to a new store at once, and then one of them makes it. */
Store *store_open_or_create(const char *directory, GError **error)
{
    if (bucket_is_url(directory)) {
        error_usage(error,
                    "%s: an archive can only be read; record into a directory, and archive that",
                    directory);
        return NULL;
    }
    if (!disk_make_directory(directory, error) ||
        (access(directory, W_OK) != 0 && !error_errno(error, errno, "%s", directory)))
        return NULL;
    for (int tries = 1;; tries++) {
        g_autoptr(GError) cause = NULL;
        Store *store = store_open(directory, &cause);
        bool damaged = error_is(cause, ERROR_DAMAGED);
        if (store && !store_check_writable(store, &cause))
            g_clear_pointer(&store, store_close);
        if (store || tries == CREATION_TRIES || !(damaged || error_is(cause, ERROR_NOT_FOUND))) {
            if (cause)
                g_propagate_error(error, g_steal_pointer(&cause));
            return store;
        }
        g_autoptr(GError) failure = NULL;
        if (store_reindex(directory, &(Rebuilt){0}, &failure)) {
            if (damaged)
                log_notice("%s: its index was lost or damaged, and is rebuilt from the packs",
                           directory);
        } else if (error_is(failure, ERROR_BUSY)) {
            g_usleep(g_random_int_range(1000, 20000));
        } else {
            g_propagate_error(error, g_steal_pointer(&failure));
            return NULL;
        }
    }
}

void store_close(Store *store)
{
    g_clear_pointer(&store->sql, sql_close);
    g_clear_pointer(&store->far, far_free);
    g_clear_pointer(&store->hold, disk_close);
    g_clear_pointer(&store->notes, journal_free);
    g_free(store->notes_version);
    g_free(store->directory);
    g_free(store);
}

const char *store_directory(const Store *store)
{
    return store->directory;
}

char *store_path(const Store *store, const char *name)
{
    return g_build_filename(store->directory, name, NULL);
}

char *store_capture_directory(const Store *store, const char *uuid)
{
    return g_build_filename(store->directory, "packs", uuid, NULL);
}

char *store_capture_path(const Store *store, const char *uuid, const char *name)
{
    return g_build_filename(store->directory, "packs", uuid, name, NULL);
}

static char *numbered_path(const Store *store, const char *uuid, int64_t pack, const char *suffix)
{
    g_autofree char *directory = store_capture_directory(store, uuid);
    return g_strdup_printf("%s/%08" PRId64 "%s", directory, pack, suffix);
}

char *store_pack_path(const Store *store, const char *uuid, int64_t pack)
{
    return numbered_path(store, uuid, pack, PACK_SUFFIX);
}

char *store_deleted_pack_path(const Store *store, const char *uuid, int64_t pack)
{
    return numbered_path(store, uuid, pack, DELETED_SUFFIX);
}

GArray *store_list_packs(const Store *store, const char *uuid, const char *suffix, GError **error)
{
    g_autofree char *directory = store_capture_directory(store, uuid);
    g_auto(GStrv) names = disk_list(directory, error);
    GArray *numbers = names ? g_array_new(false, false, sizeof(int64_t)) : NULL;
    for (char **name = names; names && *name; name++) {
        char *rest;
        int64_t number = g_ascii_strtoll(*name, &rest, 10);
        if (number > 0 && g_str_equal(rest, suffix))
            g_array_append_val(numbers, number);
    }
    return numbers;
}

DiskFile *store_open_pack(Store *store, const CaptureInfo *capture, int64_t pack, GError **error)
{
    g_autofree char *path = store_pack_path(store, capture->uuid, pack);
    DiskFile *file = disk_open(path, DISK_READ, store->far ? NULL : error);
    return file || !store->far ? file : far_open_pack(store, capture, pack, error);
}

bool store_refuse_deleted(const CaptureInfo *capture, GError **error)
{
    return error_as(error, ERROR_NOT_FOUND,
                    "capture '%s': retention has deleted that part; pin what should stay",
                    capture->name);
}

bool store_pack_is_deleted(Store *store, const CaptureInfo *capture, int64_t pack)
{
    g_autofree char *path = store_deleted_pack_path(store, capture->uuid, pack);
    if (access(path, F_OK) == 0)
        return true;
    bool listed = sql_run(store->sql, "SELECT 1 FROM pack WHERE capture = ? AND number = ?",
                          SQL_INT(capture->key), SQL_INT(pack));
    return sql_check(store->sql, NULL) && !listed;
}

DiskFile *store_lock_capture(const Store *store, const CaptureInfo *capture, GError **error)
{
    g_autofree char *packs = store_path(store, "packs");
    g_autofree char *directory = store_capture_directory(store, capture->uuid);
    g_autofree char *path = store_capture_path(store, capture->uuid, LOCK_NAME);
    g_autoptr(DiskFile) file = store_check_writable(store, error) &&
                                       disk_make_directory(packs, error) &&
                                       disk_make_directory(directory, error)
                                   ? disk_open(path, DISK_CREATE, error)
                                   : NULL;
    if (!file || fcntl(file->descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0)
        return g_steal_pointer(&file);
    if (errno == EAGAIN || errno == EACCES)
        error_as(error, ERROR_BUSY,
                 "capture '%s': another recorder is writing it; stop that one, or choose another "
                 "--name",
                 capture->name);
    else
        error_errno(error, errno, "%s", path);
    return NULL;
}

bool store_has_writer(const Store *store, const char *uuid)
{
    g_autofree char *path = store_capture_path(store, uuid, LOCK_NAME);
    g_autoptr(DiskFile) file = disk_open(path, DISK_READ, NULL);
    struct flock lock = {.l_type = F_RDLCK};
    return file && fcntl(file->descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool capture_check_idle(const CaptureInfo *capture, GError **error)
{
    return !capture->recording ||
           error_as(error, ERROR_BUSY, "capture '%s': it is being recorded; stop that first",
                    capture->name);
}
