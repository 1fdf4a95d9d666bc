/* Which instructions ran, how often, and which way their branches went; kept apart by image.
 * Threads: one at a time for each Coverage. */
#pragma once

#include "analysis/packing.h"
#include "analysis/trace.h"

typedef struct Coverage Coverage;

Coverage *coverage_new(void);
void coverage_free(Coverage *coverage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Coverage, coverage_free)

/* The range ran not_taken + taken times. Ranges may overlap, and may come more than once. */
void coverage_add(Coverage *coverage, const Setup *setup, const Context *context,
                  const Range *range, uint64_t not_taken, uint64_t taken);

void coverage_merge(Coverage *into, const Coverage *other);

/* Equal sets give equal bytes. Unpacking merges, and gives false for damaged ones. */
void coverage_pack(const Coverage *coverage, GString *bytes);
bool coverage_unpack(Coverage *into, Unpacker *from);

/* Whether an instruction at these run-time addresses ran, in any image. */
bool coverage_holds(const Coverage *coverage, uint64_t first, uint64_t end);

typedef struct CoveredRange {
    uint64_t start; /* as the image's file has it */
    unsigned size;
    Isa isa;
    uint64_t not_taken; /* 0 unless it ends in a branch */
    uint64_t taken;
} CoveredRange;

/* Of CoveredRange, in no order: what ran of that image's code, wherever it was loaded. */
GArray *coverage_of_image(const Coverage *coverage, Image *image);
