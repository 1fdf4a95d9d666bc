/* Checks every stored byte against its checksum, and the packs against the index.
 * Threads: one at a time for each Store. */
#pragma once

#include "storage/store.h"

typedef struct Verdict {
    uint64_t captures;
    uint64_t packs;
    uint64_t chunks;
    uint64_t images;
    GPtrArray *problems; /* a line of text each */
    GPtrArray *targets;  /* the text of every target description, whose images should be there */
} Verdict;

void verdict_clear(Verdict *verdict);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Verdict, verdict_clear)

/* Changes nothing, and may run beside a writer. False only if the check itself could not run. */
bool store_verify(Store *store, Verdict *verdict, GError **error);
