#include "storage/archive/upload.h"

static void *run(void *context)
{
    Upload *upload = context;
    const Account *account = upload->waiting.account;
    Parcel *parcel = &upload->parcel;
    int64_t began_us = g_get_monotonic_time();
    upload->was_read = parcel_of_pack(parcel, upload->store, account->uuid, account->key,
                                      &upload->waiting.pack, &upload->failure);
    if (upload->was_read)
        s3_put(upload->bucket, parcel->key, parcel->content, &parcel->sums, NULL, &upload->failure);
    g_clear_pointer(&parcel->content, g_bytes_unref);
    upload->took_us = g_get_monotonic_time() - began_us;
    g_async_queue_push(upload->ending, upload);
    return NULL;
}

Upload *upload_start(const Waiting *waiting, const Store *store, const Bucket *bucket)
{
    Upload *upload = g_new(Upload, 1);
    *upload = (Upload){*waiting, store, bucket, .ending = g_async_queue_new()};
    upload->thread = g_thread_new("upload", run, upload);
    return upload;
}

bool upload_wait(Upload *upload, int64_t patience_us)
{
    if (upload->thread && g_async_queue_timeout_pop(upload->ending, patience_us))
        g_clear_pointer(&upload->thread, g_thread_join);
    return !upload->thread;
}

void upload_free(Upload *upload)
{
    g_clear_pointer(&upload->thread, g_thread_join);
    g_async_queue_unref(upload->ending);
    parcel_clear(&upload->parcel);
    g_clear_error(&upload->failure);
    g_free(upload);
}
