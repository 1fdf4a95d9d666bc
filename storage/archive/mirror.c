/* Keeps a mirror's list of appliances and captures. Nothing in a manifest is trusted. */
#include "storage/archive/mirror.h"

#include <sys/file.h>

#include "base/array.h"
#include "storage/archive/far.h"

enum {
    FOLDER_LIMIT = 100000,
};

/* A manifest as it was fetched: new, unchanged (all NULL), or unusable. */
typedef struct Fetched {
    const char *folder;
    ObjectVersion version;
    json_t *manifest;
    char *problem;
} Fetched;

static void fetched_clear(void *pointer)
{
    Fetched *fetched = pointer;
    json_decref(fetched->manifest);
    g_free(fetched->problem);
}

const char *mirror_url(const Store *store)
{
    return store->far->bucket->url;
}

static bool is_appliance_folder(const char *folder)
{
    return folder && g_regex_match_simple("^[\\w-]{1,64}-[0-9a-f]{12}$", folder,
                                          G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

/* A folder with no manifest has had no whole upload yet, and is left out. */
static bool fetch(Store *store, const char *folder, GArray *all, GError **error)
{
    const Bucket *bucket = store->far->bucket;
    Fetched fetched = {.folder = folder};
    {
        g_autoptr(Query) query =
            sql_query(store->sql, "SELECT tag FROM appliance WHERE folder = ?", SQL_TEXT(folder));
        if (sql_next(store->sql, query))
            g_strlcpy(fetched.version.tag, sql_text(query, 0), sizeof fetched.version.tag);
    }
    ObjectVersion known = fetched.version;
    g_autofree char *key = key_of_manifest(folder);
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) content =
        s3_get(bucket, key, MANIFEST_SIZE_LIMIT, &fetched.version, &failure);
    if (!s3_was_reached(failure, error))
        return false;
    if (content && !(*known.tag && g_str_equal(known.tag, fetched.version.tag)))
        fetched.manifest = manifest_decode(bucket, folder, content, &failure);
    if (!error_is(failure, ERROR_NOT_FOUND)) {
        fetched.problem = failure ? g_strdup(failure->message) : NULL;
        g_array_append_val(all, fetched);
    }
    return true;
}

static const char *usable_name(const char *name, const char *otherwise)
{
    return name && capture_name_check(name, NULL) ? name : otherwise;
}

/* A store that was copied gives two appliances one capture, and the second gets another key. */
static char *local_key(Sql *ledger, const char *folder, const char *uuid, const char *key)
{
    g_autoptr(Query) query =
        sql_query(ledger, "SELECT capture FROM member WHERE key = ? AND folder = ?", SQL_TEXT(key),
                  SQL_TEXT(folder));
    if (sql_next(ledger, query))
        return g_strdup(sql_text(query, 0));
    bool is_taken = sql_run(ledger, "SELECT 1 FROM member WHERE capture = ?", SQL_TEXT(uuid));
    return is_taken ? g_uuid_string_random() : g_strdup(uuid);
}

static void take_manifest(Sql *ledger, const Fetched *fetched)
{
    const char *folder = fetched->folder;
    sql_run(ledger, "UPDATE member SET entry = NULL WHERE folder = ?", SQL_TEXT(folder));
    size_t index;
    json_t *entry;
    json_array_foreach (json_object_get(fetched->manifest, "captures"), index, entry) {
        const char *uuid = json_text_at(entry, "uuid");
        const char *home = json_text_at(entry, "folder");
        if (!uuid || !g_uuid_string_is_valid(uuid) || !is_appliance_folder(home))
            continue;
        g_autofree char *key = key_of_capture(home, uuid);
        g_autofree char *local = local_key(ledger, folder, uuid, key);
        g_autofree char *text = json_dumps(entry, JSON_COMPACT);
        sql_run(
            ledger,
            "INSERT INTO member (capture, folder, key, own_name, entry) VALUES (?, ?, ?, ?4, ?5)"
            " ON CONFLICT DO UPDATE SET own_name = ?4, entry = ?5",
            SQL_TEXT(local), SQL_TEXT(folder), SQL_TEXT(key),
            SQL_TEXT(usable_name(json_text_at(entry, "name"), uuid)), SQL_TEXT(text));
    }
    ledger_forget_members(
        ledger, sql_query(ledger, "SELECT capture FROM member WHERE folder = ? AND entry IS NULL",
                          SQL_TEXT(folder)));
    sql_run(ledger, "INSERT OR REPLACE INTO appliance VALUES (?1, ?2, ?3, ?4, ?4, NULL)",
            SQL_TEXT(folder), SQL_TEXT(fetched->version.tag), SQL_INT(fetched->version.modified_us),
            SQL_TEXT(usable_name(json_text_at(fetched->manifest, "appliance"), folder)));
}

/* What a damaged manifest listed before stays. */
static void take_problem(Sql *ledger, const Fetched *fetched)
{
    sql_run(ledger,
            "INSERT INTO appliance VALUES (?1, '', ?2, ?1, ?1, ?3)"
            " ON CONFLICT DO UPDATE SET tag = '', problem = ?3",
            SQL_TEXT(fetched->folder), SQL_INT(fetched->version.modified_us),
            SQL_TEXT(fetched->problem));
}

/* Each gets the shortest name that no other has. An appliance's own namesakes get their UUID. */
static void choose_names(Sql *ledger)
{
    sql_script(
        ledger,
        "UPDATE appliance SET name = iif(namesakes > 1, own_name || '-' || substr(folder, -12, 6),"
        " own_name) FROM (SELECT folder AS own, count(*) OVER (PARTITION BY own_name) AS namesakes"
        "  FROM appliance) WHERE own = folder;"
        "UPDATE member SET full_name = whole FROM (SELECT capture AS own, appliance.name || '/' ||"
        "  member.own_name || iif(row_number() OVER (PARTITION BY folder, member.own_name ORDER BY"
        "  entry ->> 'on_disk' DESC) > 1, '~' || substr(key, -37, 8), '') AS whole"
        "  FROM member JOIN appliance USING (folder)) WHERE own = capture;"
        "UPDATE member SET name = iif(namesakes > 1, full_name, own_name) FROM"
        " (SELECT capture AS own, count(*) OVER (PARTITION BY own_name) AS namesakes FROM member)"
        " WHERE own = capture");
}

static bool take_all(Sql *ledger, const GArray *all, GError **error)
{
    json_auto_t *folders = json_array();
    bool has_news = false;
    FOR_EACH_IN (all, const Fetched, each) {
        json_array_append_new(folders, json_string(each->folder));
        has_news |= each->manifest || each->problem;
    }
    if (!has_news && sql_finish(ledger, sql_query_with(ledger, "SELECT count(*) FROM appliance",
                                                       NULL, 0)) == all->len)
        return sql_check(ledger, error);
    g_autofree char *present = json_dumps(folders, JSON_COMPACT);
    sql_script(ledger, "BEGIN IMMEDIATE");
    sql_run(ledger, "DELETE FROM appliance WHERE folder NOT IN (SELECT value FROM json_each(?))",
            SQL_TEXT(present));
    ledger_forget_members(ledger, sql_query_with(ledger,
                                                 "SELECT capture FROM member WHERE folder NOT IN"
                                                 " (SELECT folder FROM appliance)",
                                                 NULL, 0));
    FOR_EACH_IN (all, const Fetched, each)
        if (each->manifest || each->problem)
            (each->manifest ? take_manifest : take_problem)(ledger, each);
    choose_names(ledger);
    return sql_commit(ledger, error);
}

bool mirror_refresh(Store *store, const _Atomic bool *stop, GError **error)
{
    store->far->bucket->stop = stop;
    g_autoptr(GPtrArray) folders = s3_list_folders(store->far->bucket, FOLDER_LIMIT, error);
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Fetched));
    g_array_set_clear_func(all, fetched_clear);
    for (unsigned i = 0; folders && i < folders->len; i++)
        if (is_appliance_folder(folders->pdata[i]) && !fetch(store, folders->pdata[i], all, error))
            return false;
    return folders && take_all(store->sql, all, error);
}

static bool make_directory(const char *directory, const Bucket *bucket, uint64_t cache_size,
                           GError **error)
{
    g_autoptr(Store) store =
        disk_make_directory(directory, error) ? store_hold(directory, LOCK_SH, error) : NULL;
    json_auto_t *settings = bucket_settings(bucket, cache_size);
    return store && settings_save(store, MIRROR_FILE, settings, error);
}

char *mirror_prepare(const char *url, const char *credentials_path, uint64_t cache_size,
                     GError **error)
{
    g_autoptr(Bucket) bucket = bucket_new(url, credentials_path, error);
    if (!bucket)
        return NULL;
    g_autofree char *place = g_strconcat(bucket->root, "/", bucket->prefix, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, place, -1);
    g_autofree char *directory =
        g_strdup_printf("%s/tracekeep/%.16s", g_get_user_cache_dir(), digest);
    g_autoptr(Store) store =
        make_directory(directory, bucket, cache_size, error) ? store_open(directory, error) : NULL;
    return store && mirror_refresh(store, NULL, error) ? g_steal_pointer(&directory) : NULL;
}

static json_t *captures_in(Sql *ledger, const char *folder)
{
    json_t *captures = json_array();
    g_autoptr(Query) query = sql_query(
        ledger, "SELECT entry, name, own_name FROM member WHERE folder = ? ORDER BY full_name",
        SQL_TEXT(folder));
    while (sql_next(ledger, query)) {
        json_t *entry = json_loads(sql_text(query, 0), 0, NULL);
        json_object_update_new(entry, json_pack("{s:s, s:s}", "name", sql_text(query, 1),
                                                "own_name", sql_text(query, 2)));
        json_array_append_new(captures, entry);
    }
    return captures;
}

json_t *mirror_appliances(Store *store, GError **error)
{
    json_auto_t *list = json_array();
    g_autoptr(Query) query = sql_query_with(
        store->sql, "SELECT folder, name, heard_us, problem FROM appliance ORDER BY name", NULL, 0);
    while (sql_next(store->sql, query))
        json_array_append_new(list, json_pack("{s:s, s:I, s:o*, s:o}", "name", sql_text(query, 1),
                                              "heard_us", (json_int_t)sql_int(query, 2), "problem",
                                              json_foreign_text(sql_text(query, 3)), "captures",
                                              captures_in(store->sql, sql_text(query, 0))));
    return sql_check(store->sql, error) ? json_incref(list) : NULL;
}
