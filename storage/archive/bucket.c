#include "storage/archive/bucket.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/ini.h"

#define SCHEME "s3://"
#define DEFAULT_REGION "us-east-1"

enum {
    PREFIX_LIMIT = 700, /* of a key's 1024 bytes */
};

bool bucket_is_url(const char *text)
{
    return text && g_ascii_strncasecmp(text, SCHEME, strlen(SCHEME)) == 0;
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
}

char *bucket_url_parse(const char *text, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(bucket_is_url(text) ? text + strlen(SCHEME) : "", "/", 0);
    g_autoptr(GString) url = g_string_new("s3:/");
    bool is_valid = parts[0] && matches("^[A-Za-z0-9][\\w.-]{1,254}$", parts[0]) &&
                    g_utf8_validate(text, -1, NULL) && strlen(text) < PREFIX_LIMIT;
    for (char **part = parts; is_valid && *part; part++) {
        is_valid = !matches("^\\.\\.?$|[\\x00-\\x1f]", *part);
        if (**part)
            g_string_append_printf(url, "/%s", *part);
    }
    if (is_valid)
        return g_string_free(g_steal_pointer(&url), false);

    /* It is not repeated, since it may have been given a password. */
    error_usage(error, "archive: that is no bucket's address; write s3://BUCKET/PREFIX, with no . "
                       "or .. in it, and name the server in AWS_ENDPOINT_URL");
    return NULL;
}

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

static const char *either(const char *first, const char *second)
{
    return first && *first ? first : second;
}

/* The file that was named, or else the usual one unless the environment has the keys. */
static char *choose_file(const char *named)
{
    if (named || variable("AWS_ACCESS_KEY_ID"))
        return named ? g_canonicalize_filename(named, NULL) : NULL;
    if (variable("AWS_SHARED_CREDENTIALS_FILE"))
        return g_canonicalize_filename(variable("AWS_SHARED_CREDENTIALS_FILE"), NULL);
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".aws", "credentials", NULL);
    return g_file_test(usual, G_FILE_TEST_EXISTS) ? g_steal_pointer(&usual) : NULL;
}

static Ini *load_private(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        error_errno(error, errno, "%s", path);
    else if (status.st_mode & S_IRWXO)
        error_fail(error, "%s: every user can read these credentials; run chmod 600 on it", path);
    else
        return ini_load(path, error);
    return NULL;
}

static const char *from_file(const Ini *file, const char *key)
{
    const char *profile = variable("AWS_PROFILE");
    if (!file)
        return NULL;
    return profile ? ini_get(file, profile, key)
                   : either(ini_get(file, "default", key), ini_get(file, "", key));
}

/* A value that was pasted with its line end would otherwise end a header. */
static char *secret_of(const Ini *file, const char *name)
{
    const char *value = file ? from_file(file, name) : variable(name);
    return value && *value ? g_strstrip(g_strdup(value)) : NULL;
}

static bool take_secrets(Bucket *bucket, const Ini *file, GError **error)
{
    bucket->key_id = secret_of(file, "AWS_ACCESS_KEY_ID");
    bucket->secret = secret_of(file, "AWS_SECRET_ACCESS_KEY");
    bucket->session_token = secret_of(file, "AWS_SESSION_TOKEN");
    if (bucket->key_id && bucket->secret)
        return (matches("^[!-~]+$", bucket->key_id) &&
                matches("^[!-~]*$", either(bucket->session_token, ""))) ||
               error_fail(error, "%s: the key ID or session token is not one word; copy it again",
                          file ? file->path : "the AWS_ variables");
    if (file)
        return error_fail(error,
                          "%s: [%s] lacks aws_access_key_id or aws_secret_access_key; add them",
                          file->path, either(variable("AWS_PROFILE"), "default"));
    return error_fail(error,
                      "%s: there are no credentials for it; set AWS_ACCESS_KEY_ID and "
                      "AWS_SECRET_ACCESS_KEY, or AWS_SHARED_CREDENTIALS_FILE",
                      bucket->url);
}

/* Amazon wants the bucket in the host's name, unless dots would spoil its certificate. */
static bool find_root(Bucket *bucket, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(bucket->url + strlen(SCHEME), "/", 2);
    bucket->prefix = parts[1] ? g_strconcat(parts[1], "/", NULL) : g_strdup("");
    if (!matches("^[\\w-]{1,63}$", bucket->region))
        return error_fail(error, "AWS_REGION: that is no region; give one such as eu-west-1");
    if (bucket->endpoint && !matches("^(?i)https?://[^@/?#\\s]+(/[^?#\\s]*)?$", bucket->endpoint))
        return error_fail(error, "AWS_ENDPOINT_URL: that is no server's address; write "
                                 "https://HOST or http://HOST:PORT, with no user or password");
    if (bucket->endpoint)
        bucket->root = g_strconcat(
            bucket->endpoint, g_str_has_suffix(bucket->endpoint, "/") ? "" : "/", parts[0], NULL);
    else if (matches("^[a-z0-9-]+$", parts[0]))
        bucket->root = g_strdup_printf("https://%s.s3.%s.amazonaws.com", parts[0], bucket->region);
    else
        bucket->root = g_strdup_printf("https://s3.%s.amazonaws.com/%s", bucket->region, parts[0]);
    return true;
}

static Bucket *make(const char *url, const char *path, const json_t *settings, GError **error)
{
    g_autoptr(Bucket) bucket = g_new0(Bucket, 1);
    bucket->credentials_path = choose_file(path);
    g_autoptr(Ini) file = NULL;
    if (!(bucket->url = bucket_url_parse(url, error)) ||
        (bucket->credentials_path && !(file = load_private(bucket->credentials_path, error))))
        return NULL;
    const struct {
        char **value;
        const char *key;
        const char *variables[2];
    } parts[] = {
        {&bucket->endpoint, "endpoint_url", {"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}},
        {&bucket->region, "region", {"AWS_REGION", "AWS_DEFAULT_REGION"}},
        {&bucket->ca_bundle, "ca_bundle", {"AWS_CA_BUNDLE", "AWS_CA_BUNDLE"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const char *set = either(variable(parts[i].variables[0]), variable(parts[i].variables[1]));
        const char *written = from_file(file, parts[i].key);
        const char *value = settings ? json_text_at(settings, parts[i].key)
                            : path   ? either(written, set)
                                     : either(set, written);
        *parts[i].value = value && *value ? g_strstrip(g_strdup(value)) : NULL;
    }
    if (!bucket->region)
        bucket->region = g_strdup(DEFAULT_REGION);
    return find_root(bucket, error) && take_secrets(bucket, file, error) ? g_steal_pointer(&bucket)
                                                                         : NULL;
}

Bucket *bucket_new(const char *url, const char *credentials_path, GError **error)
{
    return make(url, credentials_path, NULL, error);
}

json_t *bucket_settings(const Bucket *bucket, uint64_t cache_size)
{
    return json_pack("{s:s, s:o*, s:s, s:o*, s:o*, s:I}", "url", bucket->url, "endpoint_url",
                     json_foreign_text(bucket->endpoint), "region", bucket->region, "ca_bundle",
                     json_foreign_text(bucket->ca_bundle), "credentials",
                     json_foreign_text(bucket->credentials_path), "cache_size",
                     (json_int_t)cache_size);
}

Bucket *bucket_recall(const json_t *settings, GError **error)
{
    return make(json_text_at(settings, "url"), json_text_at(settings, "credentials"), settings,
                error);
}

void bucket_free(Bucket *bucket)
{
    char *texts[] = {bucket->url,
                     bucket->prefix,
                     bucket->root,
                     bucket->endpoint,
                     bucket->region,
                     bucket->ca_bundle,
                     bucket->credentials_path,
                     bucket->key_id,
                     bucket->secret,
                     bucket->session_token};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_free(bucket);
}
