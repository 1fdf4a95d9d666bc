/* Works out what waits to be sent, and tells retention. It needs no link. */
#include "storage/archive/policy.h"
#include "storage/archive/sender_private.h"
#include "storage/archive/standing.h"
#include "storage/summaries.h"
#include "storage/writer.h"

enum {
    ORPHAN_US = 60 * G_USEC_PER_SEC,
};

/* After a failure, memory may be ahead of the ledger. */
void sender_forget_accounts(Sender *sender)
{
    g_ptr_array_set_size(sender->uploads, 0);
    g_array_set_size(sender->queue, 0);
    g_clear_pointer(&sender->accounts, g_hash_table_unref);
}

/* A recorder that died left its pack open, and it may never come back to seal it. */
static bool seal_orphan(Sender *sender, Account *account, const CaptureInfo *capture,
                        const Shelf *shelf)
{
    int64_t now_us = g_get_monotonic_time();
    bool is_orphan = !capture->recording && shelf->packs->len &&
                     !g_array_index(shelf->packs, PackInfo, shelf->packs->len - 1).sealed &&
                     g_strcmp0(json_text_at(account->entry, "send"), "none") != 0;
    account->orphaned_us = !is_orphan ? 0 : account->orphaned_us ? account->orphaned_us : now_us;
    if (!is_orphan || (!sender->options.is_once && now_us < account->orphaned_us + ORPHAN_US))
        return false;
    account->orphaned_us = now_us;
    WriterOptions options = {capture->name, capture->source, .simulated = capture->simulated};
    g_autoptr(Writer) writer = writer_open(sender->store, &options, NULL);
    return writer && writer_finish(writer, NULL);
}

/* Retention goes by it, so a pack counts only once a manifest lists it. */
static void leave_standing(Sender *sender, const Account *account, const CaptureInfo *capture,
                           const Notes *notes)
{
    const json_t *old = notes_setting(notes, STANDING_KEY);
    json_auto_t *standing = account_standing(account, sender->publisher.folder);
    if (!sender->is_published) {
        bool holds =
            json_equal(json_object_get(old, "folder"), json_object_get(standing, "folder"));
        json_object_set_new(standing, "packs",
                            holds ? json_deep_copy(json_object_get(old, "packs")) : json_array());
        json_object_set_new(standing, "archived_bytes",
                            json_integer(holds ? json_number_at(old, "archived_bytes") : 0));
    }
    g_autoptr(Notes) edited =
        json_equal(old, standing) ? NULL : notes_edit(sender->store, capture, NULL);
    if (edited) {
        notes_set(edited, STANDING_KEY, json_incref(standing));
        notes_save(edited, NULL); /* the next survey tries again */
    }
}

static bool survey_capture(Sender *sender, const CaptureInfo *capture, GError **error)
{
    Store *store = sender->store;
    Account *account = g_hash_table_lookup(sender->accounts, capture->uuid);
    if (!account) {
        account = account_new(sender->publisher.folder, capture->uuid);
        g_hash_table_insert(sender->accounts, account->uuid, account);
        json_auto_t *has_begun = ledger_setting(sender->ledger, "has_begun");
        if (has_begun)
            account_await_all(account);
    }
    g_autoptr(Notes) notes = notes_read(store, capture, error);
    g_auto(Shelf) shelf = {0};
    if (!notes || !shelf_load(store, capture, notes, &shelf, error))
        return false;
    const char *policy = policy_for(sender->options.send, capture->name);
    account_survey(account, sender->ledger, store, capture, &shelf, policy);
    if (seal_orphan(sender, account, capture, &shelf)) {
        shelf_clear(&shelf);
        if (!shelf_load(store, capture, notes, &shelf, error))
            return false;
    }
    int64_t wall_us = 0; /* the clock may step back, and a capture's packs must stay in order */
    for (unsigned i = 0; i < shelf.packs->len; i++) {
        Waiting waiting = {account, g_array_index(shelf.packs, PackInfo, i)};
        wall_us = waiting.pack.wall_us = MAX(wall_us, waiting.pack.wall_us);
        if (account_awaits(account, &waiting.pack))
            g_array_append_val(sender->queue, waiting);
    }
    leave_standing(sender, account, capture, notes);
    return sql_check(store->sql, error);
}

/* Of the pinned the newest goes first. Of the rest the oldest does, as retention takes it next. */
static int compare_urgency(const void *left, const void *right)
{
    const PackInfo *a = &((const Waiting *)left)->pack;
    const PackInfo *b = &((const Waiting *)right)->pack;
    int age = a->wall_us != b->wall_us ? (a->wall_us < b->wall_us ? 1 : -1)
                                       : (a->number < b->number) - (a->number > b->number);
    return a->pinned != b->pinned ? a->pinned - b->pinned : a->pinned ? -age : age;
}

bool sender_save_accounts(Sender *sender, GError **error)
{
    GHashTableIter iterator;
    void *account;
    json_auto_t *has_begun = ledger_setting(sender->ledger, "has_begun");
    sql_script(sender->ledger, "BEGIN");
    if (!has_begun)
        ledger_set(sender->ledger, "has_begun", json_true());
    g_hash_table_iter_init(&iterator, sender->accounts);
    while (g_hash_table_iter_next(&iterator, NULL, &account))
        account_save(account, sender->ledger);
    return sql_commit(sender->ledger, error);
}

static void mark_absent(void *uuid G_GNUC_UNUSED, void *account, void *unused G_GNUC_UNUSED)
{
    json_object_update_new(
        ((Account *)account)->entry,
        json_pack("{s:b, s:b, s:i}", "on_disk", false, "recording", false, "waiting_bytes", 0));
}

bool sender_take_stock(Sender *sender, GError **error)
{
    g_clear_pointer(&sender->captures, g_ptr_array_unref);
    if ((!sender->accounts && !(sender->accounts = accounts_load(sender->ledger, error))) ||
        !(sender->captures = store_captures(sender->store, error)))
        return false;
    g_array_set_size(sender->queue, 0);
    g_hash_table_foreach(sender->accounts, mark_absent, NULL);
    for (unsigned i = 0; i < sender->captures->len; i++)
        if (!survey_capture(sender, sender->captures->pdata[i], error))
            return false;
    g_array_sort(sender->queue, compare_urgency);
    sender->surveyed_us = g_get_monotonic_time();
    return sender_save_accounts(sender, error);
}

char *sender_capture_version(const Sender *sender, const Account *account,
                             const CaptureInfo *capture)
{
    return g_strdup_printf("%" PRIu64 " %" PRId64 " %" PRId64 " %s", capture->stored_bytes,
                           json_number_at(account->entry, "stored_bytes"),
                           summaries_changed_at(sender->store, capture),
                           sender->store->notes_version);
}

void sender_find_events(Sender *sender)
{
    for (unsigned i = 0; i < sender->captures->len; i++) {
        const CaptureInfo *capture = sender->captures->pdata[i];
        Account *account = g_hash_table_lookup(sender->accounts, capture->uuid);
        g_autoptr(Notes) notes = notes_read(sender->store, capture, NULL);
        g_autofree char *version = sender_capture_version(sender, account, capture);
        if (g_str_equal(json_text_at(account->entry, "send"), "none") ||
            g_strcmp0(version, account->searched) == 0)
            continue;
        sender->options.find_events(sender->options.context, sender->store, capture, account->entry,
                                    json_object_get(account->state, "search"));
        g_free(account->searched);
        account->searched = g_steal_pointer(&version);
    }
    sender->searched_us = g_get_monotonic_time();
}

/* Faults must be found while their trace is on the disk, with or without a link. */
bool sender_survey(Sender *sender, GError **error)
{
    bool is_done = sender_take_stock(sender, error);
    if (is_done && g_get_monotonic_time() > sender->searched_us + DESCRIBE_US) {
        sender_find_events(sender);
        is_done = sender_save_accounts(sender, error);
    }
    if (!is_done)
        sender_forget_accounts(sender);
    return is_done;
}
