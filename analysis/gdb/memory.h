/* What the images and the data trace tell of memory at one step.
 * Threads: that of the Stub that it serves. */
#pragma once

#include "analysis/gdb/playhead.h"

enum {
    MEMORY_READ_LIMIT = 2048,
    MEMORY_LOOK_BACK = 8 << 20, /* bytes of trace */
};

/* Cuts the size, of at most MEMORY_READ_LIMIT, to the bytes before the first unknown one. */
bool memory_read(const Playhead *head, bool big_endian, uint64_t address, uint8_t *bytes,
                 size_t *size, GError **error);
