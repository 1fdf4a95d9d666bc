#include "storage/archive/curl_library.h"

#define REMEDY "install libcurl 7.84 or later"

CurlLibrary curl;

static GAsyncQueue *idle_handles;

/* Returns why it failed, or NULL. */
static void *load(void *unused G_GNUC_UNUSED)
{
    static const char *const names[] = {CURL_FUNCTIONS(LIBRARY_NAME) NULL};
    GError *failure = NULL;
    idle_handles = g_async_queue_new();
    if (library_load(CURL_SONAME, names, &curl, REMEDY, &failure) &&
        curl.curl_global_init(CURL_GLOBAL_DEFAULT))
        error_fail(&failure, "libcurl: it does not start; " REMEDY);
    return failure;
}

CURL *curl_borrow(GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const GError *failure = g_once(&once, load, NULL);
    CURL *handle = failure ? NULL : g_async_queue_try_pop(idle_handles);
    if (!failure && !handle)
        handle = curl.curl_easy_init();
    if (!handle)
        error_as(error, ERROR_UNREACHABLE, "%s",
                 failure ? failure->message : "libcurl: it gives no handle; " REMEDY);
    return handle;
}

void curl_give_back(CURL *handle)
{
    curl.curl_easy_reset(handle);
    g_async_queue_push_front(idle_handles, handle);
}
