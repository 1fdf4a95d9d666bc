/* Collects what ran in any number of traces, and what may have been missed.
 * Threads: one at a time for each Gathered. */
#pragma once

#include "analysis/analysis.h"

typedef struct NamedImage {
    char *name;
    Image *image;
} NamedImage;

/* It keeps nothing of a trace, which can be closed once it has been added. */
typedef struct Gathered {
    Coverage *coverage;
    GArray *images; /* of NamedImage, one for each content */
    uint64_t gaps;
    uint64_t pauses;
    uint64_t warnings;
    uint64_t missing; /* bytes before the oldest that are kept, where the range reaches them */
    uint64_t bytes;   /* of instruction trace */
    uint64_t unread;  /* of those, for want of an allowance */
    bool takes_empty; /* a range in which nothing ran is no error */
} Gathered;

Gathered *gathered_new(void);
void gathered_free(Gathered *gathered);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gathered, gathered_free)

bool gathered_add(Gathered *gathered, Analysis *analysis, const GArray *scope, GError **error);

/* Why code may have run unseen, such as "the trace has 3 gaps"; NULL if none can have. */
char *gathered_doubt(const Gathered *gathered);
