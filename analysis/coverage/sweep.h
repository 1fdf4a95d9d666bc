/* Walks an image's instructions in order: those of its functions, and any others that ran.
 * Threads: one at a time for each Sweep. */
#pragma once

#include "analysis/coverage/coverage.h"

/* Addresses are those of the image's file. */
typedef struct Swept {
    uint64_t address;
    uint64_t times;
    uint64_t not_taken;
    uint64_t target; /* of a direct jump, else 0 */
    uint8_t size;
    uint8_t isa;
    bool is_choice;      /* a branch that can go two ways */
    bool is_conditional; /* it may have failed its condition every time, and so done nothing */
} Swept;

typedef struct Sweep Sweep;

Sweep *sweep_new(const Coverage *coverage, Image *image);
void sweep_free(Sweep *sweep);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sweep, sweep_free)

/* How often the instruction that starts there ran. */
uint64_t sweep_times(const Sweep *sweep, uint64_t address);

/* The function is NULL outside all. Data and padding are passed over. */
typedef void (*SweepVisitor)(void *context, const Swept *swept, const CodeFunction *function);

/* Only once. */
void sweep_run(Sweep *sweep, SweepVisitor visit, void *context);
