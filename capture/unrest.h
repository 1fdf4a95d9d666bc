/* Tells frequent errors from a single one, by their places in the input.
 * Threads: one at a time for each Unrest. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    UNREST_SPAN = 64 * 1024,
};

typedef struct Unrest {
    uint64_t recent_until; /* up to this place, another error is a repeat */
    uint64_t high_until;
} Unrest;

static inline void unrest_add(Unrest *unrest, uint64_t position)
{
    if (position < unrest->recent_until)
        unrest->high_until = position + UNREST_SPAN;
    unrest->recent_until = position + UNREST_SPAN;
}

static inline bool unrest_is_high(const Unrest *unrest, uint64_t position)
{
    return position < unrest->high_until;
}
