/* Tells the framing from the first bytes of an input, by trying each on them.
 * Threads: any; it keeps no state. */
#pragma once

#include "capture/deframer.h"

enum {
    DETECT_FIRST_SIZE = 16,
    DETECT_LAST_SIZE = 64 * 1024,
};

typedef struct Detection {
    Framing framing; /* the likeliest; never FRAMING_AUTO */
    bool sure;
    bool plausible; /* the bytes fit it well, though they may be too few to be sure */
} Detection;

/* Uses only the sink's score. */
Detection detect_framing(const uint8_t *bytes, size_t size, bool starts_aligned,
                         const DeframerSink *sink);
