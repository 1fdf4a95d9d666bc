/* A thread that reads one pack, hashes it and puts it into the bucket.
 * Threads: the sender's. */
#pragma once

#include "storage/archive/parcel.h"

typedef struct Waiting {
    Account *account;
    PackInfo pack;
} Waiting;

typedef struct Upload {
    Waiting waiting;
    const Store *store;
    const Bucket *bucket;
    GThread *thread;
    GAsyncQueue *ending; /* the thread pushes to it last */

    /* These are set once it has finished. */
    Parcel parcel; /* without its content */
    GError *failure;
    bool was_read;
    int64_t took_us;
} Upload;

/* The account, the store and the bucket must outlive it. */
Upload *upload_start(const Waiting *waiting, const Store *store, const Bucket *bucket);

/* Whether it has finished within that time. */
bool upload_wait(Upload *upload, int64_t patience_us);

/* It waits for the thread. */
void upload_free(Upload *upload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Upload, upload_free)
