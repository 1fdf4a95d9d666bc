/* Where an archive is, and the credentials for it. docs/fleet.md says where each comes from.
 * Threads: any; uploads share a Bucket, which must not change meanwhile. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "base/json.h"

typedef struct Bucket {
    char *url;    /* s3://NAME or s3://NAME/PREFIX, however it was typed */
    char *prefix; /* empty, or ending in a slash */
    char *root;   /* the HTTP address that a slash and a key are appended to */
    char *endpoint;
    char *region;
    char *ca_bundle;
    char *credentials_path;

    /* These go to libcurl, and nowhere else. */
    char *key_id;
    char *secret;
    char *session_token;

    uint64_t upload_rate;        /* in bytes a second; 0 for no limit */
    unsigned time_limit_seconds; /* for a request; 0 for none */
    const atomic_bool *stop;     /* ends a transfer; may be NULL */
} Bucket;

bool bucket_is_url(const char *text);

/* The one spelling of the URL. */
char *bucket_url_parse(const char *text, GError **error);

/* The file may be NULL. Nothing is contacted yet. */
Bucket *bucket_new(const char *url, const char *credentials_path, GError **error);

/* For a store that reads from it: all but the secrets, which bucket_recall() looks up again. */
json_t *bucket_settings(const Bucket *bucket, uint64_t cache_size);
Bucket *bucket_recall(const json_t *settings, GError **error);

void bucket_free(Bucket *bucket);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bucket, bucket_free)
