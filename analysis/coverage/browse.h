/* Coverage a page at a time, for the source view. docs/reference/source.md describes the answer.
 * Threads: one at a time for each Gathered. */
#pragma once

#include "analysis/coverage/gather.h"

/* Each text may be NULL. */
typedef struct CoveragePage {
    const char *file;     /* only this one, with its functions and lines */
    const char *function; /* only this one, as a profile names it */
    const char *match;    /* only the files and functions whose names hold this */
    uint64_t skip;        /* of each table */
    uint64_t rows;
} CoveragePage;

json_t *coverage_browse(const Gathered *gathered, const CoveragePage *page);
