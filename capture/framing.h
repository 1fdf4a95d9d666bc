/* The ways in which a source wraps the bytes of its trace IDs.
 * Threads: any; it keeps no state. */
#pragma once

#include "base/error.h"

typedef enum Framing {
    FRAMING_AUTO,
    FRAMING_NONE,
    FRAMING_TPIU,
    FRAMING_ORBFLOW,
    FRAMING_DSTREAM,
    FRAMING_ORBTRACE_LEGACY, /* aligned TPIU frames, with the probe's status records between */
    FRAMING_TMC,             /* an on-chip buffer: aligned frames, and four syncs at each break */
} Framing;

const char *framing_name(Framing framing);
bool framing_from_name(const char *name, Framing *framing, GError **error);
