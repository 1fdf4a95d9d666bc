/* Whether one line or address was ever reached.
 * Threads: one at a time for each Gathered. */
#pragma once

#include "analysis/coverage/tables.h"

typedef struct Spot {
    char *file; /* NULL for an address */
    int line;
    uint64_t address;
} Spot;

/* Either text may be NULL. */
bool spot_parse(const char *line, const char *address, Spot *spot, GError **error);
void spot_clear(Spot *spot);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spot, spot_clear)

/* Adds "reached" and "places" to the answer, and settles its "certain" and "doubt". */
bool spot_answer(const Spot *spot, const Gathered *gathered, const GPtrArray *images,
                 json_t *answer, GError **error);
