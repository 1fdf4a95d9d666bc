/* libcurl, loaded at its first use.
 * Threads: any; a handle belongs to the one that has borrowed it. */
#pragma once

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "base/library.h"

#define CURL_FUNCTIONS(X) \
    X(curl_easy_getinfo)  \
    X(curl_easy_header)   \
    X(curl_easy_init)     \
    X(curl_easy_perform)  \
    X(curl_easy_reset)    \
    X(curl_easy_setopt)   \
    X(curl_easy_strerror) \
    X(curl_getdate)       \
    X(curl_global_init)   \
    X(curl_slist_append)  \
    X(curl_slist_free_all)

/* The header makes macros of these. */
#undef curl_easy_getinfo
#undef curl_easy_setopt

typedef struct CurlLibrary {
    CURL_FUNCTIONS(LIBRARY_POINTER)
} CurlLibrary;

/* Filled in by the first curl_borrow(), for the life of the process. */
extern CurlLibrary curl;

/* A handle with default options, and perhaps a connection that is still open. Any thread may ask.
 */
CURL *curl_borrow(GError **error);
void curl_give_back(CURL *handle);
