/* What the index lacks, and which of it to do first.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/index/index.h"

typedef struct Backlog {
    GArray *missing; /* of Stretch: whole parts that can be indexed now, in order within a stream */
    GArray *streams; /* of Stretch: all that are decoded */
    uint64_t lag_bytes;
    uint64_t bytes;
    uint64_t indexed_bytes;
} Backlog;

bool backlog_find(Analysis *analysis, Backlog *backlog, GError **error);
void backlog_clear(Backlog *backlog);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Backlog, backlog_clear)

/* The next whole parts, about "limit" bytes at most. The stretch is empty if nothing is left. */
bool backlog_choose(Analysis *analysis, const Backlog *backlog, uint64_t limit, Stretch *next,
                    GError **error);
