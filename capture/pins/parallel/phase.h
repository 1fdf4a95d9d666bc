/* Weighs where bytes begin among the symbols of a narrow port.
 * Threads: any; it keeps no state. */
#pragma once

#include "capture/pins/parallel/marks.h"
#include "capture/pins/parallel/stage.h"

typedef struct Symbols {
    const uint8_t *values;
    size_t count;
    unsigned width;
} Symbols;

typedef enum PhaseBasis {
    PHASE_GUESSED,
    PHASE_JUDGED,
    PHASE_SYNCED, /* shown by a full sync */
} PhaseBasis;

typedef struct Phase {
    unsigned first; /* the symbol that begins the first whole byte */
    PhaseBasis basis;
} Phase;

/* Finds the phase only if two full syncs in a row show it, which needs no judge. */
Phase phase_of_idle_port(Symbols symbols);

Phase phase_choose(const Setting *setting, Symbols symbols);

/* The symbols begin with the mark. Whether to believe it, when bytes so far began at old_first. */
bool phase_believes_mark(const Setting *setting, Symbols symbols, Mark mark, unsigned old_first);

/* Where bytes begin, if there is strong evidence that it is not at the first symbol; else 0. */
unsigned phase_review(const Setting *setting, Symbols symbols);
