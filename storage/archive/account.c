#include "storage/archive/account.h"

#include "base/array.h"
#include "storage/archive/standing.h"
#include "storage/summaries_private.h"

enum {
    LOSS_LIMIT = 100, /* in a manifest; more are joined to the last */
};

static void account_free(void *pointer)
{
    Account *account = pointer;
    g_free(account->uuid);
    g_free(account->home);
    g_free(account->key);
    json_decref(account->entry);
    json_decref(account->state);
    json_decref(account->saved);
    g_free(account->described);
    g_free(account->searched);
    g_free(account);
}

Account *account_new(const char *folder, const char *uuid)
{
    Account account = {g_strdup(uuid), g_strdup(folder), key_of_capture(folder, uuid),
                       json_pack("{s:s, s:s, s:[]}", "uuid", uuid, "folder", folder, "catalogues"),
                       .state = json_pack("{s:[], s:{}, s:{}}", "packs", "streams", "search")};
    return g_memdup2(&account, sizeof account);
}

static json_t *both_parts(const Account *account)
{
    return json_pack("[O, O]", account->entry, account->state);
}

GHashTable *accounts_load(Sql *ledger, GError **error)
{
    g_autoptr(GHashTable) accounts =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, account_free);
    g_autoptr(Query) query =
        sql_query_with(ledger, "SELECT folder, capture, entry, state FROM member", NULL, 0);
    while (sql_next(ledger, query)) {
        Account *account = account_new(sql_text(query, 0), sql_text(query, 1));
        json_object_update_new(account->entry, json_loads(sql_text(query, 2), 0, NULL));
        json_object_update_new(account->state, json_loads(sql_text(query, 3), 0, NULL));
        json_auto_t *both = both_parts(account);
        account->saved = json_deep_copy(both);
        g_hash_table_insert(accounts, account->uuid, account);
    }
    return sql_check(ledger, error) ? g_steal_pointer(&accounts) : NULL;
}

void account_save(Account *account, Sql *ledger)
{
    json_auto_t *both = both_parts(account);
    if (json_equal(both, account->saved))
        return;
    g_autofree char *entry = json_dumps(account->entry, JSON_COMPACT);
    g_autofree char *state = json_dumps(account->state, JSON_COMPACT);
    sql_run(
        ledger,
        "INSERT OR REPLACE INTO member (capture, folder, key, entry, state) VALUES (?, ?, ?, ?, ?)",
        SQL_TEXT(account->uuid), SQL_TEXT(account->home), SQL_TEXT(account->key), SQL_TEXT(entry),
        SQL_TEXT(state));
    json_decref(account->saved);
    account->saved = json_deep_copy(both);
}

static void set_number(json_t *object, const char *key, int64_t number)
{
    json_object_set_new(object, key, json_integer(number));
}

static void add_number(json_t *object, const char *key, int64_t number)
{
    set_number(object, key, json_number_at(object, key) + number);
}

typedef struct Extent {
    int64_t number;
    int64_t source_from;
    int64_t source_to;
    int64_t began_us; /* by the wall clock */
    int64_t ended_us;
} Extent;

static void add_extents(Sql *sql, Query *query, GArray *extents)
{
    while (sql_next(sql, query))
        g_array_append_val(extents,
                           ((Extent){sql_int(query, 0), sql_int(query, 1), sql_int(query, 2),
                                     sql_int(query, 3), sql_int(query, 4)}));
    sqlite3_reset(query);
}

static int compare_extents(const void *left, const void *right)
{
    int64_t a = ((const Extent *)left)->number;
    int64_t b = ((const Extent *)right)->number;
    return (a > b) - (a < b);
}

static void add_loss(json_t *losses, const Extent *before, const Extent *after)
{
    if (json_array_size(losses) < LOSS_LIMIT)
        json_array_append_new(losses, json_pack("{s:I}", "from_us", (json_int_t)before->ended_us));
    json_t *loss = json_array_get(losses, json_array_size(losses) - 1);
    set_number(loss, "to_us", after->began_us);
    add_number(loss, "bytes", after->source_from - before->source_to);
}

static json_t *earlier_losses(const Account *account)
{
    const json_t *losses = json_object_get(account->state, "losses");
    return losses ? json_deep_copy(losses) : json_array();
}

/*
 * A pack that is neither sent nor on the disk is lost. Since that is worked out here, retention has
 * nothing to write down, which on a full disk it could not.
 */
static json_t *find_losses(const Account *account, Sql *ledger, Store *store,
                           const CaptureInfo *capture)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(Extent));
    add_extents(ledger,
                sql_query(ledger,
                          "SELECT number, source_from, source_to, began_us, ended_us FROM far_pack"
                          " WHERE capture = ?",
                          SQL_TEXT(account->uuid)),
                all);
    add_extents(
        store->sql,
        sql_query(store->sql,
                  "SELECT number, source_bytes, source_bytes + bytes, wall_us,"
                  " iif(wall_us, wall_us + latest_us - elapsed_us, 0) FROM pack WHERE capture = ?",
                  SQL_INT(capture->key)),
        all);
    g_array_sort(all, compare_extents);
    json_t *losses = earlier_losses(account);
    Extent before = {json_number_at(account->state, "from") - 1,
                     .source_to = json_number_at(account->state, "from_bytes")};
    FOR_EACH_IN (all, const Extent, each) {
        if (each->number > before.number + 1)
            add_loss(losses, &before, each);
        if (each->number >= before.number)
            before = *each;
    }
    return losses;
}

/* What was deleted before it was meant to be sent is no loss. */
static void start_counting_losses(Account *account, Store *store, const CaptureInfo *capture)
{
    g_autoptr(Query) query =
        sql_query(store->sql,
                  "SELECT number, source_bytes FROM pack p WHERE capture = ?1 AND NOT EXISTS"
                  " (SELECT 1 FROM pack WHERE capture = ?1 AND number = p.number - 1)"
                  " ORDER BY number DESC",
                  SQL_INT(capture->key));
    bool has_packs = sql_next(store->sql, query);
    set_number(account->state, "from", has_packs ? sql_int(query, 0) : 1);
    set_number(account->state, "from_bytes", has_packs ? sql_int(query, 1) : 0);
}

void account_await_all(Account *account)
{
    set_number(account->state, "from", 1);
}

void account_survey(Account *account, Sql *ledger, Store *store, const CaptureInfo *capture,
                    const Shelf *shelf, const char *send)
{
    json_t *entry = account->entry;
    const char *before = json_text_at(entry, "send");
    if (before && !g_str_equal(before, send)) {
        json_object_set_new(account->state, "losses",
                            g_str_equal(before, "all")
                                ? find_losses(account, ledger, store, capture)
                                : earlier_losses(account));
        start_counting_losses(account, store, capture);
    } else if (!json_object_get(account->state, "from")) {
        start_counting_losses(account, store, capture);
    }
    json_object_update_new(
        entry, json_pack("{s:s, s:o, s:b, s:b, s:b, s:s, s:o}", "name", capture->name, "source",
                         json_foreign_text(capture->source), "simulated", capture->simulated,
                         "recording", capture->recording, "on_disk", true, "send", send, "losses",
                         g_str_equal(send, "all") ? find_losses(account, ledger, store, capture)
                                                  : earlier_losses(account)));
    int64_t waiting = 0;
    for (unsigned i = 0; i < shelf->packs->len; i++)
        if (account_awaits(account, &g_array_index(shelf->packs, PackInfo, i)))
            waiting += (int64_t)g_array_index(shelf->packs, PackInfo, i).size;
    set_number(entry, "waiting_bytes", waiting);
}

bool account_awaits(const Account *account, const PackInfo *pack)
{
    return pack->sealed &&
           pack_is_awaited(json_text_at(account->entry, "send"),
                           json_object_get(account->state, "packs"), pack->number, pack->pinned);
}

static void add_chunk(Account *account, const json_t *chunk)
{
    StreamInfo stream = {.buffer = (char *)json_text_at(chunk, "buffer"),
                         .id = (int)json_number_at(chunk, "id")};
    if (stream.id == SOURCE_STREAM_ID || !stream.buffer)
        return;
    json_t *streams = json_object_get(account->state, "streams");
    const char *key = summaries_stream_key(&stream);
    if (!json_object_get(streams, key))
        json_object_set_new(streams, key, json_array());
    int64_t offset = json_number_at(chunk, "offset");
    run_list_add(json_object_get(streams, key), offset, offset + json_number_at(chunk, "size"));
}

void account_add_pack(Account *account, const json_t *pack)
{
    json_t *entry = account->entry;
    json_t *packs = json_object_get(account->state, "packs");
    const json_t *records = json_object_get(pack, "records");
    int64_t number = json_number_at(pack, "number");
    run_list_add(packs, number, number + 1);
    size_t index;
    json_t *listed;
    json_array_foreach (records, index, listed) {
        Record record = listed_record(listed, number);
        if (record_is(&record, "chunk"))
            add_chunk(account, record.json);
        add_number(entry, "gaps", record_is(&record, "gap"));
    }
    Record first = listed_record(json_array_get(records, 0), number);
    Record last = listed_record(json_array_get(records, json_array_size(records) - 1), number);
    if (run_end(json_array_get(packs, 0), 0) == number)
        json_object_set(entry, "first", json_object_get(first.json, "at"));
    if (run_end(json_array_get(packs, json_array_size(packs) - 1), 1) == number + 1)
        json_object_set(entry, "last", json_object_get(last.json, "at"));
    add_number(entry, "bytes",
               (int64_t)(record_moment(&last).source_bytes - record_moment(&first).source_bytes));
    add_number(entry, "stored_bytes", json_number_at(pack, "size"));
}

const json_t *account_find_run(const Account *account, const char *stream_key, int64_t from,
                               int64_t to)
{
    return run_list_find(json_object_get(json_object_get(account->state, "streams"), stream_key),
                         from, to);
}

json_t *account_standing(const Account *account, const char *folder)
{
    const json_t *entry = account->entry;
    int64_t lost = 0;
    size_t index;
    json_t *loss;
    json_array_foreach (json_object_get(entry, "losses"), index, loss)
        lost += json_number_at(loss, "bytes");
    return json_pack(
        "{s:s, s:s, s:o, s:I, s:I}", "folder", folder, "send", json_text_at(entry, "send"), "packs",
        json_deep_copy(json_object_get(account->state, "packs")), "archived_bytes",
        (json_int_t)json_number_at(entry, "stored_bytes"), "lost_bytes", (json_int_t)lost);
}

static json_t *streams_json(const Account *account)
{
    json_t *list = json_array();
    const char *key;
    json_t *runs;
    json_object_foreach (json_object_get(account->state, "streams"), key, runs) {
        char *buffer;
        int64_t id = g_ascii_strtoll(key, &buffer, 10);
        json_array_append_new(
            list,
            json_pack("{s:I, s:s, s:I, s:I}", "id", (json_int_t)id, "buffer", buffer + 1, "begin",
                      (json_int_t)run_end(json_array_get(runs, 0), 0), "end",
                      (json_int_t)run_end(json_array_get(runs, json_array_size(runs) - 1), 1)));
    }
    return list;
}

json_t *account_manifest_entry(const Account *account)
{
    bool is_live = json_is_true(json_object_get(account->entry, "on_disk")) &&
                   g_strcmp0(json_text_at(account->entry, "send"), "none") != 0;
    if (!is_live && !json_number_at(account->entry, "stored_bytes"))
        return NULL;
    json_t *entry = json_deep_copy(account->entry);
    json_object_set_new(entry, "streams", streams_json(account));
    size_t index;
    json_t *event;
    json_array_foreach (json_object_get(entry, "events"), index, event) {
        StreamInfo stream = {.buffer = (char *)json_text_at(event, "buffer"),
                             .id = (int)json_number_at(event, "id")};
        int64_t offset = json_number_at(event, "offset");
        json_object_set_new(
            event, "archived",
            json_boolean(stream.buffer && account_find_run(account, summaries_stream_key(&stream),
                                                           offset, offset + 1)));
    }
    return entry;
}
