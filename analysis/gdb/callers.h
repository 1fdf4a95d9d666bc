/* Our call stack at a core's step, for people and for the unwinder in system/tracekeep-gdb.py.
 * Threads: that of the Stub that it serves. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/gdb/playhead.h"

enum {
    CALLER_LIMIT = 64,
};

/* GDB looks for local variables around a frame's address, so the unwinder's is never readable. */
#define CALLER_FRAME_BASE UINT64_C(0xDEADDEADDEAD8000)

/* Little-endian. The function and the call are only names, which tell one frame from all others. */
typedef struct Caller {
    uint64_t pc;
    uint64_t function;
    uint64_t call;
} Caller;

/* The frames that will be returned to, innermost first, and then zeros. */
typedef struct CallerRegister {
    Caller frames[CALLER_LIMIT];
} CallerRegister;

/* As backtrace_json() gives it. */
json_t *callers_at(Analysis *analysis, const Playhead *head, GError **error);

/* It has just the PC if the stack cannot be had. */
CallerRegister callers_register(Analysis *analysis, const Playhead *head);
