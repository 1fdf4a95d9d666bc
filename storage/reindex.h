/* Makes a store's index anew, from its packs alone.
 * Threads: any; it locks the store against all others. */
#pragma once

#include "storage/store.h"

typedef struct Rebuilt {
    uint64_t captures;
    uint64_t packs;
} Rebuilt;

/* Fails with ERROR_BUSY while the store is open anywhere. The old index stays until the end. */
bool store_reindex(const char *directory, Rebuilt *rebuilt, GError **error);
