/* Brings the index up to the end of the packs. Any process may, at any time: a recorder when it
 * commits, a reader that finds it behind, and whoever first opens the store after a crash.
 * Threads: one at a time for each Store. */
#pragma once

#include "storage/store_private.h"

/* For the recorder, which knows that its pack is durable up to that size. */
bool catch_up_to(Store *store, const CaptureInfo *capture, int64_t pack, uint64_t size,
                 GError **error);

/* Takes every record that is whole. */
bool catch_up_capture(Store *store, const CaptureInfo *capture, GError **error);

/* Does so for each capture, as far as it can. Only an index that cannot be read is an error. */
bool catch_up_store(Store *store, GError **error);
