#include "storage/archive/publisher.h"

#include "base/log.h"

enum {
    NAME_SHOWN = 40,
    HEARTBEAT_US = 5 * 60 * G_USEC_PER_SEC,
};

static bool choose_folder(Publisher *publisher, GError **error)
{
    g_autofree char *name = g_strcanon(g_strndup(publisher->appliance, NAME_SHOWN),
                                       G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-", '_');
    g_autofree char *random = g_uuid_string_random();
    json_auto_t *folder = json_sprintf("%s-%s", name, strrchr(random, '-') + 1);
    sql_script(publisher->ledger, "BEGIN IMMEDIATE; DELETE FROM setting");
    ledger_set(publisher->ledger, "folder", folder);
    if (!sql_commit(publisher->ledger, error))
        return false;
    publisher_clear(publisher);
    publisher->folder = g_strdup(json_string_value(folder));
    return true;
}

bool publisher_init(Publisher *publisher, Sql *ledger, const char *appliance, GError **error)
{
    json_auto_t *folder = ledger_setting(ledger, "folder");
    *publisher = (Publisher){ledger, appliance, .folder = g_strdup(json_string_value(folder))};
    return sql_check(ledger, error) && (folder || choose_folder(publisher, error));
}

void publisher_clear(Publisher *publisher)
{
    g_free(publisher->folder);
    json_decref(publisher->published);
    *publisher = (Publisher){publisher->ledger, .appliance = publisher->appliance};
}

/* With the manifest gone, one other object tells whether all is. */
static bool check_emptied(Publisher *publisher, const Bucket *bucket, bool *was_emptied,
                          GError **error)
{
    Sql *ledger = publisher->ledger;
    json_auto_t *key = ledger_json(
        ledger, sql_query_with(ledger,
                               "SELECT json_quote(key || digest || '.catalogue') FROM member"
                               " JOIN catalogue USING (capture)",
                               NULL, 0));
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) start =
        key ? s3_get_range(bucket, json_string_value(key), 0, 1, &failure) : NULL;
    if (!s3_was_reached(failure, error))
        return false;
    *was_emptied = error_is(failure, ERROR_NOT_FOUND);
    if (!*was_emptied)
        return sql_check(ledger, error);
    log_notice("%s/%s: it has been emptied, so all that is on the disk is sent again", bucket->url,
               publisher->folder);
    sql_script(ledger, "BEGIN IMMEDIATE; DELETE FROM far_image");
    ledger_forget_members(ledger, sql_query_with(ledger, "SELECT capture FROM member", NULL, 0));
    return sql_commit(ledger, error) && choose_folder(publisher, error);
}

/* A crash may have come between writing a manifest and noting that, so there are two. */
static bool is_ours(const Publisher *publisher, const json_t *manifest)
{
    json_auto_t *seen = ledger_setting(publisher->ledger, "seen");
    json_auto_t *written = ledger_setting(publisher->ledger, "written");
    const json_t *revision = json_object_get(manifest, "revision");
    return json_equal(revision, seen) || json_equal(revision, written);
}

bool publisher_greet(Publisher *publisher, const Bucket *bucket, bool *was_emptied, GError **error)
{
    g_autofree char *key = key_of_manifest(publisher->folder);
    ObjectVersion version = publisher->version;
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) content = s3_get(bucket, key, MANIFEST_SIZE_LIMIT, &version, &failure);
    *was_emptied = false;
    if (!s3_was_reached(failure, error))
        return false;
    if (content && *version.tag && g_str_equal(version.tag, publisher->version.tag))
        return true;
    g_clear_pointer(&publisher->published, json_decref);
    if (error_is(failure, ERROR_NOT_FOUND))
        return check_emptied(publisher, bucket, was_emptied, error);
    json_auto_t *manifest =
        content ? manifest_decode(bucket, publisher->folder, content, NULL) : NULL;
    if (!manifest)
        return true; /* it is damaged, and the next replaces it */
    if (is_ours(publisher, manifest)) {
        ledger_set(publisher->ledger, "seen", json_object_get(manifest, "revision"));
        return sql_check(publisher->ledger, error);
    }
    if (!sql_check(publisher->ledger, error))
        return false;
    log_notice("%s/%s: another copy of this store writes to it, so this one takes a new folder",
               bucket->url, publisher->folder);
    return choose_folder(publisher, error);
}

json_t *publisher_listing(GHashTable *accounts)
{
    json_t *listing = json_array();
    g_autoptr(GList) uuids = g_list_sort(g_hash_table_get_keys(accounts), (GCompareFunc)strcmp);
    for (const GList *uuid = uuids; uuid; uuid = uuid->next)
        json_array_append_new(listing,
                              account_manifest_entry(g_hash_table_lookup(accounts, uuid->data)));
    return listing;
}

bool publisher_is_due(const Publisher *publisher, const json_t *listing)
{
    return !json_equal(listing, publisher->published) ||
           g_get_monotonic_time() > publisher->published_us + HEARTBEAT_US;
}

bool publisher_write(Publisher *publisher, const Bucket *bucket, json_t *listing, GError **error)
{
    Sql *ledger = publisher->ledger;
    g_autofree char *random = g_uuid_string_random();
    json_auto_t *revision = json_string(random);
    json_auto_t *manifest =
        json_pack("{s:i, s:s, s:O, s:O}", "format", ARCHIVE_FORMAT, "appliance",
                  publisher->appliance, "revision", revision, "captures", listing);
    g_autoptr(GBytes) content = manifest_encode(manifest);
    if (g_bytes_get_size(content) > MANIFEST_SIZE_LIMIT)
        return error_fail(error, "%s/%s: its manifest would pass %d MiB; archive to another prefix",
                          bucket->url, publisher->folder, MANIFEST_SIZE_LIMIT >> 20);
    Checksums sums = checksums_of(content);
    g_autofree char *key = key_of_manifest(publisher->folder);

    /* This makes all before it durable too, and retention trusts only what a manifest lists. */
    sql_script(ledger, "PRAGMA synchronous = FULL");
    ledger_set(ledger, "written", revision);
    sql_script(ledger, "PRAGMA synchronous = NORMAL");
    publisher->version = (ObjectVersion){0};
    if (!sql_check(ledger, error) ||
        !s3_put(bucket, key, content, &sums, &publisher->version, error))
        return false;
    ledger_set(ledger, "seen", revision);
    json_decref(publisher->published);
    publisher->published = json_incref(listing);
    publisher->published_us = g_get_monotonic_time();
    return sql_check(ledger, error);
}
