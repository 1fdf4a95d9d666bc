#include "storage/archive/post.h"

enum {
    /* So many catalogues of one weight become one, which keeps a manifest small. */
    MERGED_COUNT = 8,
    MERGED_SIZE_LIMIT = 128 << 10, /* of each; a larger one stays as it is, and is not kept here */
};

static bool put(const Bucket *bucket, const char *key, GBytes *content, GError **error)
{
    Checksums sums = checksums_of(content);
    return s3_put(bucket, key, content, &sums, NULL, error);
}

/* Descriptions are opaque here, but they name an image by its digest. */
static bool put_images(json_t *entry, const Bucket *bucket, Store *store, Sql *ledger,
                       const Account *account, GError **error)
{
    g_autofree char *text = json_dumps(entry, JSON_COMPACT);
    g_auto(GStrv) digests = store_list_images(store, error);
    json_auto_t *images = json_object();
    for (char **digest = digests; digests && *digest; digest++) {
        g_autoptr(GBytes) image = digest_is_valid(*digest) && strstr(text, *digest)
                                      ? store_get_image(store, *digest, NULL)
                                      : NULL;
        if (!image)
            continue;
        g_autofree char *key = key_of_image(account->home, *digest);
        if (!sql_run(ledger, "SELECT 1 FROM far_image WHERE digest = ? AND folder = ?",
                     SQL_TEXT(*digest), SQL_TEXT(account->home)) &&
            !put(bucket, key, image, error))
            return false;
        json_object_set_new(images, *digest, json_integer((json_int_t)g_bytes_get_size(image)));
    }
    if (json_object_size(images))
        json_object_set(entry, "images", images);
    return digests != NULL;
}

/* Takes those off the end of the list that the new one is to take in, and returns its weight. */
static int64_t take_merged(json_t *listed, json_t *merged)
{
    for (int64_t weight = 1;; weight *= MERGED_COUNT) {
        size_t count = json_array_size(listed);
        for (size_t i = 1; i < MERGED_COUNT; i++) {
            const json_t *older = i <= count ? json_array_get(listed, count - i) : NULL;
            if (json_number_at(older, "weight") != weight ||
                json_number_at(older, "size") > MERGED_SIZE_LIMIT)
                return weight;
        }
        for (size_t i = 1; i < MERGED_COUNT; i++) {
            json_array_insert(merged, 0, json_array_get(listed, count - i));
            json_array_remove(listed, count - i);
        }
    }
}

static GBytes *join(Sql *ledger, const Account *account, const json_t *merged, GBytes *newest)
{
    GByteArray *all = g_byte_array_new();
    for (size_t i = 0; i < json_array_size(merged); i++) {
        g_autoptr(Query) query = sql_query(
            ledger, "SELECT bytes FROM catalogue WHERE capture = ? AND digest = ?",
            SQL_TEXT(account->uuid), SQL_TEXT(json_text_at(json_array_get(merged, i), "sha256")));
        if (sql_next(ledger, query))
            g_byte_array_append(all, sqlite3_column_blob(query, 0), sqlite3_column_bytes(query, 0));
    }
    g_byte_array_append(all, g_bytes_get_data(newest, NULL), g_bytes_get_size(newest));
    return g_byte_array_free_to_bytes(all);
}

bool parcel_post(const Parcel *parcel, const Bucket *bucket, Store *store, Sql *ledger,
                 Account *account, GError **error)
{
    /* Equal changes, such as a note's being pinned again, must not give one catalogue twice. */
    json_auto_t *entry = json_copy(parcel->entry);
    int64_t serial = json_number_at(account->state, "serial") + 1;
    json_object_set_new(entry, "serial", json_integer(serial));
    if (!put_images(entry, bucket, store, ledger, account, error) ||
        (parcel->content &&
         !s3_put(bucket, parcel->key, parcel->content, &parcel->sums, NULL, error)))
        return false;
    g_autoptr(GBytes) frame = catalogue_encode(entry);
    json_auto_t *listed = json_copy(json_object_get(account->entry, "catalogues"));
    json_auto_t *merged = json_array();
    int64_t weight = take_merged(listed, merged);
    g_autoptr(GBytes) catalogue = join(ledger, account, merged, frame);
    Checksums sums = checksums_of(catalogue);
    g_autofree char *key = key_of_part(account->key, sums.sha256.text, "catalogue");
    if (!sql_check(ledger, error) || !s3_put(bucket, key, catalogue, &sums, NULL, error))
        return false;

    json_array_append_new(listed, json_pack("{s:s, s:I, s:I}", "sha256", sums.sha256.text, "size",
                                            (json_int_t)g_bytes_get_size(catalogue), "weight",
                                            (json_int_t)weight));
    json_object_set(account->entry, "catalogues", listed);
    json_object_set_new(account->state, "serial", json_integer(serial));
    if (json_object_get(entry, "pack"))
        account_add_pack(account, json_object_get(entry, "pack"));
    sql_script(ledger, "BEGIN IMMEDIATE");
    for (size_t i = 0; i < json_array_size(merged); i++)
        sql_run(ledger, "DELETE FROM catalogue WHERE capture = ? AND digest = ?",
                SQL_TEXT(account->uuid),
                SQL_TEXT(json_text_at(json_array_get(merged, i), "sha256")));
    sql_run(ledger, "INSERT INTO catalogue VALUES (?, ?, ?)", SQL_TEXT(account->uuid),
            SQL_TEXT(sums.sha256.text),
            SQL_BYTES(g_bytes_get_size(catalogue) <= MERGED_SIZE_LIMIT ? catalogue : NULL));
    ledger_apply(ledger, account->uuid, account->home, frame);
    account_save(account, ledger);
    return sql_commit(ledger, error);
}
