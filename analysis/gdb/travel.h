/* The recorded cores, each at some step of its run, and the ways to move them.
 * Threads: that of the Stub that it serves. */
#pragma once

#include "analysis/choice.h"
#include "analysis/gdb/registers.h"
#include "analysis/gdb/traps.h"

typedef struct Traveller {
    Reel reel;
    Playhead head;
    Direction gap_told; /* the gap on this side has stopped it once; or 0 */
    Direction due; /* it waits for its turn, and has yet to arrive at its step this way; or 0 */
} Traveller;

typedef struct Travel {
    GPtrArray *cores; /* of Traveller */
    Traveller *current;
    Machine machine;
    Traps traps;
    bool has_data;
} Travel;

/* The cores are the chosen streams that show instructions. Each starts at its first step. */
Travel *travel_new(Trace *trace, const StreamChoice *choice, Vigil *vigil, GError **error);
void travel_free(Travel *travel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Travel, travel_free)

typedef enum HaltKind {
    HALT_STEP,
    HALT_BREAKPOINT,
    HALT_WATCHPOINT, /* as on Arm's hardware, with the transfer still ahead */
    HALT_GAP,        /* before it; the next move that way crosses it */
    HALT_END,
    HALT_TURN, /* it is another core's turn; no run ends so */
} HaltKind;

typedef struct Halt {
    HaltKind kind;
    Event gap; /* at an end too, if its type says so */
    Trap watchpoint;
} Halt;

/* After an error too, all cores are at rest. The current one becomes that which halted. */
bool travel_step(Travel *travel, Direction direction, Halt *halt, GError **error);

/* All cores run in the order of their timestamps, or else the current one runs alone. */
bool travel_run(Travel *travel, Direction direction, bool all, Halt *halt, GError **error);

typedef enum GoalKind {
    GOAL_START,
    GOAL_END,
    GOAL_FAULT, /* the last of any core */
    GOAL_POSITION,
} GoalKind;

typedef struct Goal {
    GoalKind kind;
    Position position; /* in the current core's stream */
} Goal;

bool goal_parse(const char *what, const char *text, Goal *goal, GError **error);

/* The other cores follow to the same timestamp. A fault's core becomes the current one. */
bool travel_goto(Travel *travel, Goal goal, GError **error);

/* From 1, as threads are numbered. */
unsigned travel_number(const Travel *travel, const Traveller *core);
