/* The breakpoints and watchpoints that a debugger has set.
 * Threads: that of the Stub that it serves. */
#pragma once

#include "analysis/gdb/playhead.h"

enum {
    TRAP_LIMIT = 65536,
};

/* As the Z packets number them. */
typedef enum TrapKind {
    TRAP_SOFTWARE,
    TRAP_HARDWARE,
    TRAP_WRITE,
    TRAP_READ,
    TRAP_ACCESS,
    TRAP_KIND_COUNT,
} TrapKind;

typedef struct Trap {
    uint64_t address;
    uint64_t size;
    TrapKind kind;
} Trap;

/* Both of Trap, by address. */
typedef struct Traps {
    GArray *breakpoints;
    GArray *watchpoints;
} Traps;

Traps traps_new(void);
void traps_clear(Traps *traps);

/* Either may be repeated to no effect. Adding is false past the limit. */
bool traps_add(Traps *traps, Trap trap);
void traps_remove(Traps *traps, Trap trap);

/*
 * Moves the playhead to the nearest step of its event that has a breakpoint, its own included.
 * With none it is false, and moves it to the event's farthest step.
 */
bool traps_run_to_breakpoint(const Traps *traps, Playhead *head, Direction direction);

/* The hot loop of a run: on to the farthest step of the adjoining ranges that have no breakpoint.
 */
void traps_pass_free_ranges(const Traps *traps, Playhead *head, Direction direction);

/* Gives the watchpoint, with the first of its addresses that the transfer touches. */
bool traps_watch(const Traps *traps, const DataTransfer *transfer, Trap *hit);

/* How many bytes it may have touched. */
static inline unsigned transfer_reach(const DataTransfer *transfer)
{
    return transfer->size ? transfer->size : sizeof transfer->value;
}
