/* One signed HTTP request, through libcurl.
 * Threads: one at a time for each Transfer. */
#pragma once

#include "storage/archive/curl_library.h"
#include "storage/archive/s3.h"

enum {
    HTTP_OK = 200,
    HTTP_PARTIAL = 206,
    HTTP_NOT_MODIFIED = 304,
};

typedef struct Transfer {
    const char *address;
    const char *header; /* may be NULL */
    GBytes *content;    /* makes it a PUT */
    const char *digest; /* of that, or of nothing */
    uint64_t answer_limit;

    CURLcode result;
    char detail[CURL_ERROR_SIZE];
    long status;
    GByteArray *answer;
    bool is_too_long;
    ObjectVersion version;
    uint64_t range_from;
    int64_t clock_error; /* the seconds by which our clock is ahead of the server's */
    char region[64];     /* the bucket's, if the server says */
} Transfer;

/* False only if it could not be tried. It may be performed again. */
bool transfer_perform(const Bucket *bucket, Transfer *transfer, GError **error);

void transfer_clear(Transfer *transfer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Transfer, transfer_clear)
