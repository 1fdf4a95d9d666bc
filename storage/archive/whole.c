/*
 * A capture with its archived part. The recorder, the triggers and the indexer go by the store's
 * own index, so that they never wait for a link. A reader goes by the ledger's instead, which is
 * brought up to date here with the archived packs and those that are only on the disk.
 */
#include "base/array.h"
#include "storage/archive/far.h"
#include "storage/archive/mirror.h"
#include "storage/index.h"
#include "storage/scan.h"

typedef struct PlannedPack {
    int64_t number;
    uint64_t size;
    bool is_archived;
} PlannedPack;

typedef struct Joining {
    Store *store;
    Sql *ledger;
    const char *uuid;
    GArray *plan; /* of PlannedPack, in order */
} Joining;

static GArray *read_packs(Sql *sql, Query *query, bool are_archived)
{
    GArray *packs = g_array_new(false, false, sizeof(PlannedPack));
    while (sql_next(sql, query))
        g_array_append_val(packs,
                           ((PlannedPack){sql_int(query, 0), sql_int(query, 1), are_archived}));
    sqlite3_reset(query);
    return packs;
}

static GArray *indexed_packs(Sql *sql, int64_t capture)
{
    return read_packs(sql,
                      sql_query(sql,
                                "SELECT number, size FROM pack WHERE capture = ? ORDER BY number",
                                SQL_INT(capture)),
                      false);
}

static GArray *archived_packs(Sql *ledger, const char *uuid)
{
    return read_packs(
        ledger,
        sql_query(ledger, "SELECT number, size FROM far_pack WHERE capture = ? ORDER BY number",
                  SQL_TEXT(uuid)),
        true);
}

static int compare_numbers(const void *left, const void *right)
{
    int64_t a = ((const PlannedPack *)left)->number;
    int64_t b = ((const PlannedPack *)right)->number;
    return (a > b) - (a < b);
}

static const PlannedPack *find_pack(const GArray *packs, const PlannedPack *like)
{
    return packs->len ? bsearch(like, packs->data, packs->len, sizeof *like, compare_numbers)
                      : NULL;
}

static GArray *records_of(const Joining *joining, const PlannedPack *pack, uint64_t from)
{
    if (pack->is_archived)
        return ledger_records(joining->ledger, joining->uuid, pack->number);
    g_autofree char *path = store_pack_path(joining->store, joining->uuid, pack->number);
    g_autoptr(DiskFile) file = disk_open(path, DISK_READ, NULL);
    if (!file)
        return record_array_new(); /* retention has just deleted it */
    return from ? scan_whole(file, pack->number, from, pack->size, false)
                : scan_salvaging(file, pack->number, pack->size);
}

/* The index takes packs only in order, and pinned ones are sent ahead of older ones. */
static bool lacks_earlier_pack(const Joining *joining, const GArray *indexed, int64_t last)
{
    for (unsigned i = 0; i < joining->plan->len; i++) {
        const PlannedPack *pack = &g_array_index(joining->plan, PlannedPack, i);
        if (pack->number < last && !find_pack(indexed, pack))
            return true;
    }
    return false;
}

static int64_t key_in(const Joining *joining)
{
    return sql_run(joining->ledger, "SELECT id FROM capture WHERE uuid = ?",
                   SQL_TEXT(joining->uuid));
}

/* Another reader may have brought it further. */
static bool is_up_to_date(const Joining *joining)
{
    int64_t key = key_in(joining);
    g_autoptr(GArray) indexed = indexed_packs(joining->ledger, key);
    bool is_same = key && indexed->len == joining->plan->len;
    for (unsigned i = 0; is_same && i < indexed->len; i++) {
        const PlannedPack *have = &g_array_index(indexed, PlannedPack, i);
        const PlannedPack *want = &g_array_index(joining->plan, PlannedPack, i);
        is_same = have->number == want->number && have->size >= want->size;
    }
    return is_same;
}

static bool follow_plan(const Joining *joining, GError **error)
{
    Sql *ledger = joining->ledger;
    if (is_up_to_date(joining))
        return sql_check(ledger, error);
    sql_script(ledger, "BEGIN IMMEDIATE");
    sql_run(ledger, "INSERT OR IGNORE INTO capture (uuid, name) VALUES (?1, ?1)",
            SQL_TEXT(joining->uuid));
    int64_t key = key_in(joining);
    g_autoptr(GArray) indexed = indexed_packs(ledger, key);
    const PlannedPack *planned = (const PlannedPack *)joining->plan->data;
    int64_t last_planned = joining->plan->len ? planned[joining->plan->len - 1].number : 0;
    if (lacks_earlier_pack(joining, indexed, index_end(ledger, key).pack))
        index_empty_capture(ledger, key);
    for (unsigned i = 0; i < indexed->len; i++) {
        const PlannedPack *pack = &g_array_index(indexed, PlannedPack, i);
        if (pack->number < last_planned && !find_pack(joining->plan, pack))
            index_remove_pack(ledger, key, pack->number);
    }
    IndexEnd end = index_end(ledger, key);
    FOR_EACH_IN (joining->plan, const PlannedPack, pack) {
        if (pack->number < end.pack || (pack->number == end.pack && pack->size <= end.size))
            continue;
        g_autoptr(GArray) records =
            records_of(joining, pack, pack->number == end.pack ? end.size : 0);
        index_add(ledger, key, records);
    }
    return sql_commit(ledger, error);
}

static CaptureInfo *find_joined(Store *store, const char *uuid, const char *name, GError **error)
{
    CaptureInfo *capture = store_find_indexed(store, uuid, error);
    if (capture) {
        g_free(capture->name);
        capture->name = g_strdup(name);
    }
    return capture;
}

static CaptureInfo *find_in_mirror(Store *store, const char *name, GError **error)
{
    g_autofree char *shown = NULL;
    g_autofree char *uuid = mirror_load_capture(store, name, &shown, error);
    g_autoptr(GArray) plan = uuid ? archived_packs(store->sql, uuid) : NULL;
    return plan && follow_plan(&(Joining){store, store->sql, uuid, plan}, error)
               ? find_joined(store, uuid, shown, error)
               : NULL;
}

/* Whether any pack is in the archive alone. */
static bool plan_with_disk(Joining *joining, const CaptureInfo *capture)
{
    g_autoptr(GArray) own = indexed_packs(joining->store->sql, capture->key);
    g_autoptr(GArray) archived = archived_packs(joining->ledger, capture->uuid);
    joining->plan = g_array_copy(archived);
    for (unsigned i = 0; i < own->len; i++)
        if (!find_pack(archived, &g_array_index(own, PlannedPack, i)))
            g_array_append_val(joining->plan, g_array_index(own, PlannedPack, i));
    g_array_sort(joining->plan, compare_numbers);
    return sql_check(joining->store->sql, NULL) && joining->plan->len > own->len;
}

/* False with no error if the disk has all there is. */
static bool join_archive(Store *store, const CaptureInfo *capture, const json_t *settings,
                         GError **error)
{
    g_autofree char *path = ledger_path(store, json_text_at(settings, "url"));
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return false;
    Joining joining = {store, ledger_open(path, false, error), capture->uuid, NULL};
    if (!joining.ledger)
        return false;
    json_auto_t *folder = ledger_setting(joining.ledger, "folder");
    Far *far = plan_with_disk(&joining, capture) ? far_new(store, settings, error) : NULL;
    bool is_joined = far && far_is_reachable(far, json_string_value(folder), error) &&
                     follow_plan(&joining, error);
    g_array_unref(joining.plan);
    sql_close(is_joined ? store->sql : joining.ledger);
    if (is_joined) {
        store->sql = joining.ledger;
        store->far = far;
    } else if (far) {
        far_free(far);
    }
    return is_joined;
}

CaptureInfo *store_find_whole(Store *store, const char *name, GError **error)
{
    if (store->is_mirror)
        return find_in_mirror(store, name, error);
    g_autoptr(CaptureInfo) capture = store_find_indexed(store, name, error);
    json_auto_t *settings = capture ? settings_load(store, ARCHIVE_FILE) : NULL;
    g_autoptr(GError) hindrance = NULL;
    if (settings && join_archive(store, capture, settings, &hindrance))
        return find_joined(store, capture->uuid, capture->name, error);
    if (hindrance)
        capture->unreachable = g_strdup(hindrance->message);
    return g_steal_pointer(&capture);
}
