/* How long the disk lasts for the captures that are being recorded.
 * Threads: one at a time for each Store. */
#pragma once

#include "recorder/recording.h"

/*
 * Adds "seconds_left" or "seconds_kept" to each of the JSON captures that grows, and gives the
 * disk's "free_bytes" and "bytes_per_second". The statuses are of this process's recordings.
 */
json_t *outlook_add(Store *store, json_t *captures, const GPtrArray *statuses, GError **error);
