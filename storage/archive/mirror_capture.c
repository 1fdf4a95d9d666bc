/* Fetches what a mirror needs to open one capture, and checks all that the archive has of it. */
#include "base/log.h"
#include "storage/archive/far.h"
#include "storage/archive/mirror.h"
#include "storage/journal.h"

typedef struct Member {
    char *uuid;
    char *folder;
    char *key;
    char *name;
    json_t *entry;
} Member;

static void member_clear(Member *member)
{
    g_free(member->uuid);
    g_free(member->folder);
    g_free(member->key);
    g_free(member->name);
    json_decref(member->entry);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Member, member_clear)

#define MEMBER_QUERY "SELECT capture, folder, key, name, entry FROM member"

static bool read_member(Sql *ledger, Query *query, Member *member)
{
    bool found = sql_next(ledger, query);
    if (found)
        *member = (Member){g_strdup(sql_text(query, 0)), g_strdup(sql_text(query, 1)),
                           g_strdup(sql_text(query, 2)), g_strdup(sql_text(query, 3)),
                           json_loads(sql_text(query, 4), 0, NULL)};
    sqlite3_reset(query);
    return found;
}

static bool find_member(Store *store, const char *name, Member *member, GError **error)
{
    Sql *ledger = store->sql;
    if (read_member(ledger,
                    sql_query(ledger,
                              MEMBER_QUERY " WHERE full_name = ?1 OR name = ?1"
                                           " ORDER BY full_name = ?1 DESC",
                              SQL_TEXT(name)),
                    member))
        return true;
    g_autoptr(Query) query = sql_query(
        ledger,
        "SELECT group_concat(full_name, ', ') FROM (SELECT full_name FROM member WHERE own_name = ?"
        " ORDER BY full_name LIMIT 10)",
        SQL_TEXT(name));
    const char *namesakes = sql_next(ledger, query) ? sql_text(query, 0) : NULL;
    if (namesakes)
        return error_as(error, ERROR_NOT_FOUND,
                        "capture '%s': several have that name; choose from %s", name, namesakes);
    return sql_check(ledger, error) &&
           error_as(error, ERROR_NOT_FOUND, "capture '%s': not in %s; see tracekeep list", name,
                    mirror_url(store));
}

static bool write_notes(Store *store, const char *uuid, GError **error)
{
    g_autofree char *directory = store_capture_directory(store, uuid);
    g_autofree char *path = store_capture_path(store, uuid, NOTES_NAME);
    Journal journal = {.entries = json_object(), .changes = json_object()};
    g_autoptr(Query) query =
        sql_query(store->sql,
                  "SELECT key, value FROM far_note WHERE capture = ? ORDER BY CAST(key AS INTEGER)",
                  SQL_TEXT(uuid));
    journal_set(&journal, "last_id", json_integer(0)); /* so that even no note is a change */
    while (sql_next(store->sql, query))
        journal_set(&journal, sql_text(query, 0), json_loads(sql_text(query, 1), 0, NULL));
    bool is_written = disk_make_directory(directory, error) && journal_save(&journal, path, error);
    json_decref(journal.entries);
    json_decref(journal.changes);
    return is_written;
}

static GBytes *get_catalogue(Store *store, const Member *member, const json_t *listed,
                             GError **error)
{
    const char *digest = json_text_at(listed, "sha256");
    if (!digest_is_valid(digest)) {
        error_fail(error,
                   "%s/%s/" MANIFEST_NAME ": it names no catalogue that can exist; let its "
                   "appliance archive again",
                   mirror_url(store), member->folder);
        return NULL;
    }
    g_autofree char *key = key_of_part(member->key, digest, "catalogue");
    g_autoptr(GBytes) catalogue =
        far_get_checked(store->far->bucket, key, CATALOGUE_SIZE_LIMIT, digest, error);
    if (!catalogue || catalogue_is_within_limit(catalogue))
        return g_steal_pointer(&catalogue);
    error_fail(error, "%s/%s: it unpacks to over %d MiB; archive the capture again",
               mirror_url(store), key, CATALOGUE_TEXT_LIMIT >> 20);
    return NULL;
}

static bool refuse_catalogue(Store *store, const Member *member, const json_t *listed,
                             GError **error)
{
    return error_fail(error,
                      "%s/%s%s.catalogue: an entry of it is not sound; archive the capture again",
                      mirror_url(store), member->key, json_text_at(listed, "sha256"));
}

static bool load_catalogue(Store *store, const Member *member, const json_t *listed, GError **error)
{
    Sql *ledger = store->sql;
    g_autoptr(GBytes) catalogue = get_catalogue(store, member, listed, error);
    if (!catalogue)
        return false;
    sql_script(ledger, "BEGIN IMMEDIATE");
    bool is_new = sql_run(ledger, "INSERT OR IGNORE INTO catalogue VALUES (?, ?, NULL) RETURNING 1",
                          SQL_TEXT(member->uuid), SQL_TEXT(json_text_at(listed, "sha256")));
    bool is_sound = !is_new || ledger_apply(ledger, member->uuid,
                                            json_text_at(member->entry, "folder"), catalogue);
    sql_run(ledger, "UPDATE member SET state = NULL WHERE capture = ?", SQL_TEXT(member->uuid));
    return sql_commit(ledger, error) &&
           (is_sound || refuse_catalogue(store, member, listed, error));
}

/* The packs of a catalogue that is lost are a gap. */
static bool load_catalogues(Store *store, const Member *member, GError **error)
{
    Sql *ledger = store->sql;
    size_t index;
    json_t *listed;
    json_array_foreach (json_object_get(member->entry, "catalogues"), index, listed) {
        g_autoptr(GError) failure = NULL;
        if (sql_run(ledger, "SELECT 1 FROM catalogue WHERE capture = ? AND digest = ?",
                    SQL_TEXT(member->uuid), SQL_TEXT(json_text_at(listed, "sha256"))) ||
            load_catalogue(store, member, listed, &failure))
            continue;
        if (!error_is(failure, ERROR_NOT_FOUND) && !error_is(failure, ERROR_FAILED)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        log_notice("%s", failure->message);
        if (!store->far->uncatalogued)
            store->far->uncatalogued = json_incref(json_object_get(member->entry, "streams"));
    }
    if (!sql_run(ledger, "SELECT state IS NULL FROM member WHERE capture = ?",
                 SQL_TEXT(member->uuid)))
        return sql_check(ledger, error);
    sql_script(ledger, "BEGIN IMMEDIATE");
    bool has_notes = write_notes(store, member->uuid, error);
    sql_run(ledger, "UPDATE member SET state = nullif(?, 0) WHERE capture = ?", SQL_INT(has_notes),
            SQL_TEXT(member->uuid));
    return sql_commit(ledger, has_notes ? error : NULL) && has_notes;
}

char *mirror_load_capture(Store *store, const char *name, char **shown_name, GError **error)
{
    g_auto(Member) member = {0};
    g_clear_pointer(&store->far->uncatalogued, json_decref);
    if (!find_member(store, name, &member, error) || !load_catalogues(store, &member, error))
        return NULL;
    *shown_name = g_steal_pointer(&member.name);
    return g_steal_pointer(&member.uuid);
}

typedef struct Audit {
    Store *store;
    Verdict *verdict;
    GHashTable *seen; /* keys */
    GError *outage;
} Audit;

/* Takes the failure. */
static void report(Audit *audit, GError *failure)
{
    if (error_is(failure, ERROR_UNREACHABLE) && !audit->outage) {
        audit->outage = failure;
        return;
    }
    g_ptr_array_add(audit->verdict->problems, g_strdup(failure->message));
    g_error_free(failure);
}

/* NULL if it is not sound, or has been checked. */
static GBytes *check_object(Audit *audit, const char *key, int64_t size, const char *digest)
{
    if (!g_hash_table_add(audit->seen, g_strdup(key)) || audit->outage)
        return NULL;
    GError *failure = NULL;
    GBytes *content = far_get_checked(audit->store->far->bucket, key, size, digest, &failure);
    if (!content)
        report(audit, failure);
    return content;
}

/* A pack may have been damaged before its digest was taken. */
static void check_pack(Audit *audit, const Member *member, const json_t *pack)
{
    int64_t number = json_number_at(pack, "number");
    const char *digest = json_text_at(pack, "sha256");
    g_autofree char *key = key_of_pack(member->key, number, digest);
    g_autofree char *path = g_strconcat(mirror_url(audit->store), "/", key, NULL);
    g_autoptr(GBytes) content = check_object(audit, key, json_number_at(pack, "size"), digest);
    g_autoptr(DiskFile) file = content ? disk_of_bytes(path, content) : NULL;
    size_t index;
    json_t *each;
    audit->verdict->packs++;
    json_array_foreach (file ? json_object_get(pack, "records") : NULL, index, each) {
        Record listed = listed_record(each, number);
        GError *failure = NULL;
        g_auto(Record) record = {0};
        if (!record_read(file, number, listed.position, listed.position + listed.length, &record))
            error_fail(&failure,
                       "%s: the record at byte %" PRIu64
                       " is damaged; restore the file from a copy",
                       path, listed.position);
        else if (record_is(&record, "chunk"))
            g_bytes_unref(record_read_chunk(file, &record, &failure));
        audit->verdict->chunks += record_is(&listed, "chunk");
        if (failure)
            report(audit, failure);
    }
}

static void check_entry(Audit *audit, const Member *member, const json_t *entry)
{
    const char *digest;
    json_t *size;
    json_object_foreach (json_object_get(entry, "images"), digest, size) {
        g_autofree char *key = key_of_image(json_text_at(member->entry, "folder"), digest);
        g_autoptr(GBytes) image = check_object(audit, key, json_integer_value(size), digest);
        audit->verdict->images += image != NULL;
    }
    const json_t *summaries = json_object_get(entry, "summaries");
    if ((digest = json_text_at(summaries, "sha256"))) {
        g_autofree char *key = key_of_part(member->key, digest, "summaries");
        g_bytes_unref(check_object(audit, key, json_number_at(summaries, "size"), digest));
    }
    if (json_object_get(entry, "pack"))
        check_pack(audit, member, json_object_get(entry, "pack"));
}

/* It goes by the catalogues as they are in the bucket now, and not by the ledger. */
static void check_member(Audit *audit, const Member *member)
{
    size_t index;
    json_t *listed;
    json_array_foreach (json_object_get(member->entry, "catalogues"), index, listed) {
        GError *failure = NULL;
        g_autoptr(GBytes) rest =
            audit->outage ? NULL : get_catalogue(audit->store, member, listed, &failure);
        while (rest && g_bytes_get_size(rest) && !failure) {
            g_autoptr(GBytes) frame = NULL;
            json_auto_t *entry = catalogue_next(&rest, &frame);
            if (entry)
                check_entry(audit, member, entry);
            else
                refuse_catalogue(audit->store, member, listed, &failure);
        }
        if (failure)
            report(audit, failure);
    }
}

bool mirror_verify(Store *store, Verdict *verdict, GError **error)
{
    Sql *ledger = store->sql;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Audit audit = {store, verdict, seen, NULL};
    for (;; verdict->captures++) {
        g_auto(Member) member = {0};
        if (!read_member(ledger,
                         sql_query(ledger, MEMBER_QUERY " ORDER BY capture LIMIT 1 OFFSET ?",
                                   SQL_INT(verdict->captures)),
                         &member))
            break;
        check_member(&audit, &member);
    }
    g_autoptr(Query) query =
        sql_query_with(ledger, "SELECT problem FROM appliance WHERE problem IS NOT NULL", NULL, 0);
    while (sql_next(ledger, query))
        g_ptr_array_add(verdict->problems, g_strdup(sql_text(query, 0)));
    if (audit.outage)
        g_propagate_error(error, audit.outage);
    return !audit.outage && sql_check(ledger, error);
}
