#include "storage/archive/s3.h"

#include <gnutls/crypto.h>

#include "storage/archive/s3_answer.h"
#include "storage/archive/transfer.h"

enum {
    TRIES = 4,
    FIRST_PAUSE_US = 100000,
    SMALL_ANSWER_LIMIT = 4 << 20,
};

/* GLib's is several times slower, as it uses no instruction made for it. */
Digest digest_of(GBytes *content)
{
    uint8_t sum[32];
    Digest digest;
    gnutls_hash_fast(GNUTLS_DIG_SHA256, content ? g_bytes_get_data(content, NULL) : NULL,
                     content ? g_bytes_get_size(content) : 0, sum);
    gnutls_hex_encode(&(gnutls_datum_t){sum, sizeof sum}, digest.text, &(size_t){sizeof digest});
    return digest;
}

Checksums checksums_of(GBytes *content)
{
    uint8_t md5[16];
    Checksums sums = {digest_of(content), ""};
    gnutls_hash_fast(GNUTLS_DIG_MD5, g_bytes_get_data(content, NULL), g_bytes_get_size(content),
                     md5);
    g_autofree char *text = g_base64_encode(md5, sizeof md5);
    g_strlcpy(sums.md5, text, sizeof sums.md5);
    return sums;
}

bool digest_is_valid(const char *text)
{
    const size_t length = sizeof(Digest) - 1;
    return text && strspn(text, "0123456789abcdef") == length && !text[length];
}

bool s3_was_reached(const GError *failure, GError **error)
{
    return !error_is(failure, ERROR_UNREACHABLE) ||
           error_as(error, ERROR_UNREACHABLE, "%s", failure->message);
}

/* Slashes stay, and all else is escaped as the signature wants it. */
static char *address_of(const Bucket *bucket, const char *key)
{
    g_autofree char *whole = g_strconcat(bucket->prefix, key, NULL);
    g_autofree char *escaped = g_uri_escape_string(whole, "/", false);
    return g_strconcat(bucket->root, "/", escaped, NULL);
}

static bool perform(const Bucket *bucket, const char *key, Transfer *transfer, GError **error)
{
    g_autofree char *address = transfer->address ? NULL : address_of(bucket, key);
    Digest empty = digest_of(NULL);
    transfer->address = address ? address : transfer->address;
    transfer->digest = transfer->digest ? transfer->digest : empty.text;
    for (unsigned tries = 1;; tries++) {
        if (!transfer_perform(bucket, transfer, error))
            return false;
        if (tries == TRIES || !s3_answer_is_passing(transfer))
            return s3_answer_check(bucket, key, transfer, error);
        g_usleep(g_random_int_range(FIRST_PAUSE_US / 2, FIRST_PAUSE_US) << tries);
    }
}

static GBytes *take_answer(Transfer *transfer)
{
    return g_byte_array_free_to_bytes(g_steal_pointer(&transfer->answer));
}

GBytes *s3_get(const Bucket *bucket, const char *key, uint64_t size_limit, ObjectVersion *version,
               GError **error)
{
    g_autofree char *condition =
        version && *version->tag ? g_strconcat("If-None-Match: ", version->tag, NULL) : NULL;
    g_auto(Transfer) transfer = {.header = condition, .answer_limit = size_limit};
    if (!perform(bucket, key, &transfer, error))
        return NULL;
    if (version && transfer.status == HTTP_OK)
        *version = transfer.version;
    return take_answer(&transfer);
}

GBytes *s3_get_range(const Bucket *bucket, const char *key, uint64_t from, uint64_t size,
                     GError **error)
{
    g_autofree char *range =
        g_strdup_printf("Range: bytes=%" PRIu64 "-%" PRIu64, from, from + size - 1);
    g_auto(Transfer) transfer = {.header = range, .answer_limit = size};
    g_autoptr(GError) cause = NULL;
    bool went_well = perform(bucket, key, &transfer, &cause);

    /* A server may answer a range that is all of an object as if none had been asked for. */
    if (transfer.status == HTTP_OK ? from || transfer.is_too_long
                                   : went_well && transfer.range_from != from)
        error_as(error, ERROR_UNREACHABLE,
                 "%s: the server answers with other bytes than were asked for; let any proxy pass "
                 "Range headers on",
                 bucket->url);
    else if (!went_well)
        g_propagate_error(error, g_steal_pointer(&cause));
    else
        return take_answer(&transfer);
    return NULL;
}

bool s3_put(const Bucket *bucket, const char *key, GBytes *content, const Checksums *sums,
            ObjectVersion *version, GError **error)
{
    g_autofree char *md5 = g_strconcat("Content-MD5: ", sums->md5, NULL);
    g_auto(Transfer) transfer = {.header = md5,
                                 .content = content,
                                 .digest = sums->sha256.text,
                                 .answer_limit = SMALL_ANSWER_LIMIT};
    bool is_put = perform(bucket, key, &transfer, error);
    if (is_put && version)
        *version = transfer.version;
    return is_put;
}

/* Appends a page's folders, and replaces the token by that of the next page, or NULL. */
static bool list_page(const Bucket *bucket, char **token, GPtrArray *folders, GError **error)
{
    /* libcurl signs the query as it is written, so it must be sorted and escaped. */
    g_autofree char *escaped_token = *token ? g_uri_escape_string(*token, NULL, false) : NULL;
    g_autofree char *prefix = g_uri_escape_string(bucket->prefix, NULL, false);
    g_autofree char *address =
        g_strdup_printf("%s/?%s%s%sdelimiter=%%2F&list-type=2&prefix=%s", bucket->root,
                        *token ? "continuation-token=" : "", *token ? escaped_token : "",
                        *token ? "&" : "", prefix);
    g_auto(Transfer) transfer = {.address = address, .answer_limit = SMALL_ANSWER_LIMIT};
    g_clear_pointer(token, g_free);
    return perform(bucket, "", &transfer, error) &&
           s3_answer_read_listing(bucket, &transfer, folders, token, error);
}

GPtrArray *s3_list_folders(const Bucket *bucket, unsigned count_limit, GError **error)
{
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *token = NULL;
    for (unsigned pages = 0; !pages || token; pages++) {
        if (!list_page(bucket, &token, folders, error))
            return NULL;
        if (folders->len > count_limit || pages > count_limit / 100) {
            error_fail(error,
                       "%s: it holds over %u folders or objects; give the archive a prefix "
                       "of its own",
                       bucket->url, count_limit);
            return NULL;
        }
    }
    return g_steal_pointer(&folders);
}
