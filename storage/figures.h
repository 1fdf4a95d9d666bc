/* A small file beside a capture's packs, through which its recorder shows what it has counted.
 * Threads: any; it uses only the store's paths. */
#pragma once

#include "storage/store.h"

/* It replaces the last whole. NULL removes the file. */
bool store_put_figures(Store *store, const CaptureInfo *capture, GBytes *figures, GError **error);

/* NULL if there are none, or they cannot be read. */
GBytes *store_get_figures(Store *store, const CaptureInfo *capture);
