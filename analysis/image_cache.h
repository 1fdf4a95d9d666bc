/* Keeps stored images loaded, with their symbols, from one request to the next.
 * Threads: any; it has a lock. */
#pragma once

#include "decode/target/target.h"
#include "storage/store.h"

typedef struct ImageCache ImageCache;

ImageCache *image_cache_new(void);
void image_cache_free(ImageCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImageCache, image_cache_free)

/* Loads those of the target's images that are not loaded yet. */
bool image_cache_load(ImageCache *cache, Store *store, Target *target, GError **error);
