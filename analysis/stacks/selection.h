/* Functions, interrupts and tasks as users name them.
 * Threads: one at a time for each Functions. */
#pragma once

#include "analysis/stacks/functions.h"

typedef enum Sought {
    SOUGHT_CODE = 1 << 0,      /* NAME, FILE:NAME, NAME@ADDRESS, or an address */
    SOUGHT_INTERRUPT = 1 << 1, /* as decode names it, in any letter case, or a vector's number */
    SOUGHT_TASK = 1 << 2,
} Sought;

/*
 * Of FunctionId. There are several where firmware was rebuilt. The table must hold the symbols. An
 * unknown name is an error that gives the nearest ones, and so is one that fits different
 * functions.
 */
GArray *functions_select(Functions *functions, const char *text, unsigned sought, GError **error);

static inline bool selection_has(const GArray *selection, FunctionId id)
{
    for (unsigned i = 0; i < selection->len; i++)
        if (g_array_index(selection, FunctionId, i) == id)
            return true;
    return false;
}
