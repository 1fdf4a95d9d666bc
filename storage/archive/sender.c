#include <sys/file.h>

#include "storage/archive/policy.h"
#include "storage/archive/post.h"
#include "storage/archive/sender_private.h"
#include "storage/archive/standing.h"

enum {
    SURVEY_US = G_USEC_PER_SEC,       /* so that a new pin goes ahead of a backlog */
    PUBLISH_US = 30 * G_USEC_PER_SEC, /* while a backlog is sent */
    FAST_PACK_US = 5 * G_USEC_PER_SEC,
    UPLOAD_LIMIT = 3,
    REREAD_US = 60 * G_USEC_PER_SEC,
};

bool sender_check(const SenderOptions *options, GError **error)
{
    if (!policies_check(options->send, error))
        return false;
    g_autofree char *url = bucket_url_parse(options->url, error);
    return url &&
           ((capture_name_check(options->appliance, NULL) && !strchr(options->appliance, '/')) ||
            error_usage(error, "--appliance %s: not usable; give a short text with no slash",
                        options->appliance));
}

static bool take_lock(Sender *sender, GError **error)
{
    g_autofree char *path = store_path(sender->store, SENDER_LOCK);
    sender->lock = disk_open(path, DISK_UPDATE, NULL);
    return (sender->lock || (sender->lock = disk_open(path, DISK_CREATE, error))) &&
           (disk_lock(sender->lock, LOCK_EX, 0) ||
            error_as(error, ERROR_BUSY, "%s: another tracekeep is archiving it; leave that to it",
                     sender->store->directory));
}

Sender *sender_open(const char *directory, const SenderOptions *options, GError **error)
{
    g_autoptr(Sender) sender = g_new0(Sender, 1);
    sender->options = *options;

    /* A daemon begins with a manifest, which tells of its faults. */
    sender->described_us = g_get_monotonic_time() - (options->is_once ? 0 : PUBLISH_US);
    sender->queue = g_array_new(false, false, sizeof(Waiting));
    sender->uploads = g_ptr_array_new_with_free_func((GDestroyNotify)upload_free);
    sender->unreadable = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!sender_check(options, error) || !(sender->store = store_open(directory, error)) ||
        !take_lock(sender, error))
        return NULL;
    g_autofree char *url = bucket_url_parse(options->url, NULL);
    g_autofree char *path = ledger_path(sender->store, url);
    return (sender->ledger = ledger_open(path, true, error)) &&
                   publisher_init(&sender->publisher, sender->ledger, options->appliance, error)
               ? g_steal_pointer(&sender)
               : NULL;
}

void sender_close(Sender *sender)
{
    sender_forget_accounts(sender);
    publisher_clear(&sender->publisher);
    g_clear_pointer(&sender->captures, g_ptr_array_unref);
    g_clear_pointer(&sender->bucket, bucket_free);
    g_clear_pointer(&sender->ledger, sql_close);
    g_clear_pointer(&sender->lock, disk_close);
    g_clear_pointer(&sender->store, store_close);
    g_array_unref(sender->queue);
    g_ptr_array_unref(sender->uploads);
    g_hash_table_unref(sender->unreadable);
    g_free(sender->complaint);
    g_free(sender);
}

const char *sender_folder(const Sender *sender)
{
    return sender->publisher.folder;
}

static bool greet(Sender *sender, GError **error)
{
    bool was_emptied;
    if (!publisher_greet(&sender->publisher, sender->bucket, &was_emptied, error))
        return false;
    sender->is_published &= sender->publisher.published != NULL;
    if (was_emptied)
        sender_forget_accounts(sender);
    return !was_emptied || sender_take_stock(sender, error);
}

/* The credentials are read anew, in case it was they that failed. */
static bool connect_to_archive(Sender *sender, GError **error)
{
    const SenderOptions *options = &sender->options;
    if (!(sender->bucket = bucket_new(options->url, options->credentials_path, error)))
        return false;
    sender->bucket->upload_rate = options->upload_rate;
    sender->bucket->stop = options->stop;
    json_auto_t *settings = bucket_settings(sender->bucket, options->cache_size);
    return greet(sender, error) && settings_save(sender->store, ARCHIVE_FILE, settings, error);
}

static bool post(Sender *sender, const Parcel *parcel, Account *account, GError **error)
{
    sender->is_published &= !parcel->entry;
    return !parcel->entry ||
           parcel_post(parcel, sender->bucket, sender->store, sender->ledger, account, error);
}

static bool post_summaries(Sender *sender, Account *account, const CaptureInfo *capture,
                           GError **error)
{
    for (int64_t cursor = 0;;) {
        g_auto(Parcel) parcel = {0};
        parcel_of_summaries(&parcel, sender->ledger, account, sender->store, capture, &cursor);
        if (!parcel.entry)
            return true;
        if (!post(sender, &parcel, account, error))
            return false;
    }
}

static bool describe(Sender *sender, const CaptureInfo *capture, GError **error)
{
    Account *account = g_hash_table_lookup(sender->accounts, capture->uuid);
    if (g_str_equal(json_text_at(account->entry, "send"), "none"))
        return true;
    g_autoptr(Notes) notes = notes_read(sender->store, capture, error);
    if (!notes)
        return false;
    g_autofree char *version = sender_capture_version(sender, account, capture);
    if (g_strcmp0(version, account->described) == 0)
        return true;
    g_auto(Parcel) parcel = {0};
    parcel_of_notes(&parcel, sender->ledger, account, notes);
    if (!post(sender, &parcel, account, error) || !post_summaries(sender, account, capture, error))
        return false;
    g_free(account->described);
    account->described = g_steal_pointer(&version);
    return true;
}

static bool publish(Sender *sender, GError **error)
{
    if (!sender_take_stock(sender, error))
        return false;
    sender_find_events(sender);
    for (unsigned i = 0; i < sender->captures->len; i++)
        if (!describe(sender, sender->captures->pdata[i], error))
            return false;
    sender->described_us = g_get_monotonic_time();
    json_auto_t *before = publisher_listing(sender->accounts);
    if (!sender_save_accounts(sender, error))
        return false;
    sender->is_published |= json_equal(before, sender->publisher.published);
    if (!publisher_is_due(&sender->publisher, before))
        return true;
    json_auto_t *listing = greet(sender, error) ? publisher_listing(sender->accounts) : NULL;
    if (!listing || !publisher_write(&sender->publisher, sender->bucket, listing, error))
        return false;
    sender->is_published = true;
    return sender_take_stock(sender, error);
}

/* A pack that cannot be read must not hold up the others. */
static void pass_over(Sender *sender, const Waiting *waiting, const GError *failure)
{
    const char *uuid = waiting->account->uuid;
    g_hash_table_add(sender->unreadable,
                     store_pack_path(sender->store, uuid, waiting->pack.number));
    g_free(sender->complaint);
    sender->complaint = g_strdup(failure->message);
    sender->passed_over_us = g_get_monotonic_time();
}

static bool is_passed_over(const Sender *sender, const Waiting *waiting)
{
    g_autofree char *path =
        store_pack_path(sender->store, waiting->account->uuid, waiting->pack.number);
    return g_hash_table_contains(sender->unreadable, path);
}

static bool is_under_way(const Sender *sender, const Waiting *waiting)
{
    for (unsigned i = 0; i < sender->uploads->len; i++) {
        const Waiting *taken = &((Upload *)sender->uploads->pdata[i])->waiting;
        if (taken->account == waiting->account && taken->pack.number == waiting->pack.number)
            return true;
    }
    return false;
}

static const Waiting *most_urgent(Sender *sender)
{
    for (GArray *queue = sender->queue; queue->len; queue->len--) {
        const Waiting *last = &g_array_index(queue, Waiting, queue->len - 1);
        if (account_awaits(last->account, &last->pack) && !is_passed_over(sender, last) &&
            !is_under_way(sender, last))
            return last;
    }
    return NULL;
}

/*
 * Several packs at once keep a fast link busy. On a slow one, more would be lost with each break. A
 * pinned pack shares it with no other kind.
 */
static void start_uploads(Sender *sender)
{
    GPtrArray *uploads = sender->uploads;
    unsigned limit = sender->is_link_fast && !sender->options.upload_rate ? UPLOAD_LIMIT : 1;
    for (const Waiting *next; uploads->len < limit && (next = most_urgent(sender));) {
        if (uploads->len && next->pack.pinned != ((Upload *)uploads->pdata[0])->waiting.pack.pinned)
            return;
        g_ptr_array_add(uploads, upload_start(next, sender->store, sender->bucket));
    }
}

static void tell_progress(const Sender *sender, uint64_t sent)
{
    uint64_t waiting = 0;
    for (unsigned i = 0; i < sender->queue->len; i++)
        waiting += g_array_index(sender->queue, Waiting, i).pack.size;
    sender->options.on_progress(sender->options.context, sent, waiting);
}

static bool receive(Sender *sender, Upload *upload, GError **error)
{
    if (!upload->was_read) {
        pass_over(sender, &upload->waiting, upload->failure);
        return true;
    }
    sender->is_link_fast = !upload->failure && upload->took_us < FAST_PACK_US;
    if (upload->failure) {
        g_propagate_error(error, g_steal_pointer(&upload->failure));
        return false;
    }
    if (!post(sender, &upload->parcel, upload->waiting.account, error))
        return false;
    const Waiting *next = most_urgent(sender);
    tell_progress(sender, upload->waiting.pack.size);
    bool ends_batch =
        !sender->uploads->len && (!next || (upload->waiting.pack.pinned && !next->pack.pinned));
    return !ends_batch || publish(sender, error);
}

/* One pack may take an hour, and the fleet's page should not wait for that. */
static bool keep_up(Sender *sender, GError **error)
{
    int64_t now_us = g_get_monotonic_time();
    if (now_us > sender->described_us + PUBLISH_US)
        return publish(sender, error);
    return now_us < sender->surveyed_us + SURVEY_US || sender_take_stock(sender, error);
}

static bool run(Sender *sender, GError **error)
{
    if (g_get_monotonic_time() > sender->passed_over_us + REREAD_US)
        g_hash_table_remove_all(sender->unreadable);
    if (!sender_take_stock(sender, error) ||
        (!sender->bucket && !connect_to_archive(sender, error)))
        return false;
    for (start_uploads(sender); sender->uploads->len; start_uploads(sender)) {
        g_autoptr(Upload) finished = upload_wait(sender->uploads->pdata[0], SURVEY_US)
                                         ? g_ptr_array_steal_index(sender->uploads, 0)
                                         : NULL;
        if ((finished && !receive(sender, finished, error)) || !keep_up(sender, error))
            return false;
    }
    return (sender->is_published && g_get_monotonic_time() < sender->described_us + DESCRIBE_US) ||
           publish(sender, error);
}

bool sender_run(Sender *sender, GError **error)
{
    if (run(sender, error))
        return true;
    sender_forget_accounts(sender);
    g_clear_pointer(&sender->bucket, bucket_free);
    return false;
}

/* A pack that retention deleted as it was read is no longer in the queue. */
bool sender_check_all_read(Sender *sender, GError **error)
{
    bool is_left = false;
    if (g_hash_table_size(sender->unreadable) && !sender_survey(sender, error))
        return false;
    for (unsigned i = 0; i < sender->queue->len; i++)
        is_left |= is_passed_over(sender, &g_array_index(sender->queue, Waiting, i));
    return !is_left || error_fail(error, "%s", sender->complaint);
}
