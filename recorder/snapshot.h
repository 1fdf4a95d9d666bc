/* Reads an Arm trace snapshot: a directory of INI files, trace buffers and memory dumps.
 * Threads: one at a time for each Target. */
#pragma once

#include "capture/framing.h"
#include "decode/target/target.h"

typedef struct TraceBuffer {
    char *name;
    GStrv paths; /* its bytes are these files, one after the other */
    Framing framing;
    bool starts_aligned;
} TraceBuffer;

/* An array of TraceBuffer that clears its elements. */
GArray *trace_buffers_new(void);

/* Adds to the target and the buffers. A file that is named but missing is a notice. In one that
 * is confined, every path is taken as if the directory were the root. */
bool snapshot_read(const char *directory, bool is_confined, Target *target, GArray *buffers,
                   GError **error);
