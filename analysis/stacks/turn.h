/* The few points of a trace at which a stack can change. The tracker finds them among the events.
 * Threads: any. */
#pragma once

#include "analysis/stacks/happening.h"

typedef enum TurnKind {
    /* Execution arrives at an address, in one of these ways. */
    TURN_JUMP, /* to another symbol; or just the first range after any kind below */
    TURN_CALL,
    TURN_RETURN,
    TURN_EXCEPTION_RETURN,

    TURN_REACHED, /* an event tells where execution had got to, if it was running */
    TURN_EVENT,
    TURN_TASK_MARK, /* the address is the slot */
    TURN_WATCHED,
    TURN_PROBE,
    TURN_UNCOMMITTED, /* what follows may not have run */
    TURN_NEW_SPAN,
    TURN_LAST_LINES,
    TURN_GLANCE,
    TURN_MARK,
} TurnKind;

/* A function's number, shifted, with these bits below it. */
enum {
    SYMBOL_CALLS_OR_RETURNS = 1 << 0, /* the range there does, if its branch is taken */
    SYMBOL_ENTRY = 1 << 1,            /* the function starts there */
    SYMBOL_SHIFT = 2,
};

typedef struct Turn {
    uint64_t offset;
    uint64_t instructions; /* that ran before it */
    uint64_t address;      /* for an event, its place among those that wait */
    uint64_t from;         /* the end of the range before, or 0 if an earlier turn has told it */
    uint32_t instruction;  /* within its packet */
    uint32_t symbol;       /* of the address */
    uint8_t kind;
    uint8_t branch;   /* of the kinds that are no arrival: how the range before ended */
    uint16_t account; /* that the last call from that block had, as a hint */
    uint32_t block;   /* of the range before, or 0 */
} Turn;

/* Where only the path is unknown, the trace still shows every exception and counts the cycles. */
static inline bool event_loses_trace(const Event *event)
{
    return event->type == EVENT_GAP && event->gap.reason != GAP_UNKNOWN_MEMORY &&
           event->gap.reason != GAP_PATH_UNKNOWN;
}

static inline FunctionId turn_function(const Turn *turn)
{
    return turn->symbol >> SYMBOL_SHIFT;
}

static inline bool turn_is_at_entry(const Turn *turn)
{
    return turn->symbol & SYMBOL_ENTRY;
}
