/* The source files that were uploaded for a capture. They are deleted with it.
 * Threads: any; it uses only the store's paths. */
#pragma once

#include "storage/store.h"

/* The path is only a key. With no content, the file is removed. */
bool store_put_source(Store *store, const CaptureInfo *capture, const char *path, GBytes *content,
                      GError **error);

/* NULL if there is none. */
GBytes *store_get_source(Store *store, const CaptureInfo *capture, const char *path);
