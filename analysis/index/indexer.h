/* Turns a capture's bytes into its index, a batch at a time.
 * Threads: one at a time for each Timeline; a lock keeps other indexers of the capture out. */
#pragma once

#include <stdatomic.h>

#include "analysis/analysis.h"

typedef struct IndexState {
    uint64_t bytes;     /* of the streams that are decoded */
    uint64_t lag_bytes; /* that could be indexed by now, and are not */
    uint64_t indexed_bytes;
    uint64_t file_bytes;
    bool is_tidy; /* nothing is to be rolled up, dropped or done again with its stacks known */
} IndexState;

bool index_state(const Timeline *timeline, IndexState *state, GError **error);
json_t *index_state_json(const IndexState *state);

typedef struct IndexOrder {
    /* In bytes. If more than that is waiting, what is pinned goes first, and then the newest. */
    uint64_t limit;
    Progress *progress;      /* may be NULL */
    const atomic_bool *stop; /* may be NULL; what was done until then is kept */
} IndexOrder;

/* Fails with ERROR_BUSY while another is indexing the capture. */
bool index_advance(const Timeline *timeline, const IndexOrder *order, GError **error);
