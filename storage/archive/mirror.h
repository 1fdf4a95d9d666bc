/* An archive, opened as a store that can only be read. Its directory is in the user's cache, and
 * holds the manifests, the catalogues of the captures that were opened, and the blocks last read.
 * Threads: one at a time for each Store. */
#pragma once

#include "base/json.h"
#include "storage/store.h"
#include "storage/verify.h"

#define DEFAULT_MIRROR_CACHE UINT64_C(1000000000)

/* Makes the directory, and refreshes it. Returns its path, for store_open(). */
char *mirror_prepare(const char *url, const char *credentials_path, uint64_t cache_size,
                     GError **error);

/* Takes a request for each page of appliances, and one for each appliance. */
bool mirror_refresh(Store *store, const _Atomic bool *stop, GError **error);

const char *mirror_url(const Store *store);

/*
 * The appliances by name: each has "name", "heard_us", perhaps a "problem", and "captures". Those
 * are the manifest's entries, with the "name" that the store knows and their "own_name".
 */
json_t *mirror_appliances(Store *store, GError **error);

/* Fetches the catalogues that the ledger lacks. Returns the capture's key in it. */
char *mirror_load_capture(Store *store, const char *name, char **shown_name, GError **error);

/* Fetches every object, and checks it against its digest. */
bool mirror_verify(Store *store, Verdict *verdict, GError **error);
