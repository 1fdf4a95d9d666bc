/* What a server's answer means.
 * Threads: any. */
#pragma once

#include "storage/archive/transfer.h"

/* Whether it is a failure that the same request may not meet a moment later. */
bool s3_answer_is_passing(const Transfer *transfer);

/* Turns a failure into an error of the kinds that s3.h names. */
bool s3_answer_check(const Bucket *bucket, const char *key, const Transfer *transfer,
                     GError **error);

/* Appends the page's folders, and sets the token if another page follows. */
bool s3_answer_read_listing(const Bucket *bucket, const Transfer *transfer, GPtrArray *folders,
                            char **token, GError **error);
