/* What is known of each block of a decoder's graph: its function, and how often it ran.
 * Threads: that of the Tracker that it belongs to. */
#pragma once

#include "analysis/coverage/coverage.h"
#include "analysis/stacks/turn.h"

typedef struct Site {
    uint32_t shape;   /* of the range that is being counted; 0 sends it the slow way */
    uint32_t symbol;  /* as a Turn has it */
    uint32_t runs[2]; /* with its branch not taken, and taken */
} Site;

typedef struct SiteDetail {
    Range range;
    Context context;
    bool is_known;
    bool is_task_mark;
} SiteDetail;

typedef struct Sites {
    Site *sites;
    SiteDetail *details;
    uint16_t *accounts; /* of the last call from each, in the ledger */
    uint32_t size;
    Functions *functions;
    const Setup *setup;
    Context context;
    Coverage *coverage; /* NULL if none is wanted */
} Sites;

/* All of a range but its start and block. */
static inline uint32_t range_shape(const Range *range)
{
    uint32_t shape;
    memcpy(&shape, (const char *)range + offsetof(Range, size), sizeof shape);
    return shape;
}

/* A new span has a new decoder, whose blocks have other numbers. */
void sites_enter(Sites *sites, const Setup *setup, const Context *context);
void sites_clear(Sites *sites);

/* The site, made ready to count that range. */
Site *sites_find(Sites *sites, const Range *range);

uint32_t sites_symbol(Sites *sites, uint64_t address);

/* Moves the counts to the coverage. */
void sites_drain(Sites *sites);
