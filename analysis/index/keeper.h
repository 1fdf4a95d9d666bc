/* A thread of the lowest priority that keeps the indexes of a store's captures up to date.
 * Threads: its own does the work; the one that started it stops it. */
#pragma once

#include "analysis/index/indexer.h"

typedef struct IndexKeeper IndexKeeper;

/* For one capture, or with no name for all. Neither the store nor the capture need exist yet. */
IndexKeeper *index_keeper_start(const char *store_directory, const char *capture_name);

/* It stops within a part. */
void index_keeper_stop(IndexKeeper *keeper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(IndexKeeper, index_keeper_stop)
