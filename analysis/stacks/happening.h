/* What the call-stack engine tells those who follow a stream.
 * Threads: a Listener is called on the one that follows the course. */
#pragma once

#include "analysis/position.h"
#include "analysis/stacks/clock.h"
#include "analysis/stacks/functions.h"

enum {
    DEPTH_LIMIT = 512,  /* frames of one stack; at the limit its outer half is dropped */
    NESTING_LIMIT = 32, /* stacks of one task: its own, and one for each interrupt */
    TASK_LIMIT = 256,   /* whose stacks are kept; the one that has waited longest goes */
    LINE_LIMIT = 1024,  /* bytes of a console line; a longer one is cut in parts */
};

typedef enum FrameFlag {
    FRAME_TAIL = 1 << 0,     /* entered by a jump, so it ends with its parent */
    FRAME_UNSEEN = 1 << 1,   /* its call was not seen, so it counts as none */
    FRAME_INFERRED = 1 << 2, /* the trace does not prove that it is there */
    FRAME_CUT = 1 << 3,      /* its start or end was not seen, so it has no duration */
    FRAME_UNWOUND = 1 << 4,  /* it ends without returning, as by longjmp */
    FRAME_TOO_DEEP = 1 << 5, /* its callers were dropped at a limit */
} FrameFlag;

typedef struct Cost {
    uint64_t instructions;
    int64_t time;
} Cost;

static inline void cost_add(Cost *to, Cost cost)
{
    to->instructions += cost.instructions;
    to->time += cost.time;
}

static inline Cost cost_less(Cost cost, Cost part)
{
    return (Cost){cost.instructions - part.instructions, cost.time - part.time};
}

typedef struct Frame {
    uint64_t from; /* the end of the instruction that called it; 0 if that is not known */
    Instant entered;
    uint64_t offset; /* with the next field, the position of its start */
    uint32_t instruction;
    FunctionId function;
    Cost counted; /* the engine's own, like the next */
    uint32_t edge;
    uint32_t flags; /* FrameFlag bits */
} Frame;

static inline Position frame_position(const Frame *frame)
{
    return (Position){frame->offset, frame->instruction};
}

/* Whether a frame that ends then has a duration. */
static inline bool frame_is_timed(const Frame *frame, Instant end)
{
    return !(frame->flags & FRAME_CUT) && frame->entered.earlier != SLACK_UNKNOWN &&
           end.later != SLACK_UNKNOWN;
}

/* One task's stack, or one interrupt's. Frame 0 stands for that task or interrupt itself. */
typedef struct StackView {
    const Frame *frames;
    unsigned depth;
    uint64_t resume; /* where it was interrupted, or 0 */
} StackView;

typedef struct Stacks Stacks;

/* Those of the running task: level 0 is its own, and the last is the one that runs. */
unsigned stacks_levels(const Stacks *stacks);
StackView stacks_level(const Stacks *stacks, unsigned level);
const Context *stacks_context(const Stacks *stacks);

/* For an interrupt that is leaving: the time since its entry before; -1 if that is not known. */
int64_t stacks_period(const Stacks *stacks, const Frame *frame);

typedef enum HappeningKind {
    HAPPENED_BEGIN,   /* first; the frames that are open now get no ENTER */
    HAPPENED_ENTER,   /* a function or interrupt; its frame is on the stack already */
    HAPPENED_LEAVE,   /* its frame is still there; at a gap it may be a waiting task's */
    HAPPENED_SWITCH,  /* another task runs now */
    HAPPENED_GAP,     /* a gap, warning, trace_on or unknown cycle count: something is hidden */
    HAPPENED_ADDRESS, /* a watched address ran or was sampled */
    HAPPENED_PROBE,   /* the instruction at the probed position is about to run */
    HAPPENED_LINE,    /* of text, on the port that the event names; it began at the position */
    HAPPENED_EVENT,   /* data, a stimulus write, a PC sample or a trigger */
    HAPPENED_GLANCE,  /* only for a sketch: a cell begins */
    HAPPENED_END,     /* last; the frames that are open now get no LEAVE */
} HappeningKind;

typedef struct Happening {
    HappeningKind kind;
    Position position;
    Instant instant; /* on the stream's own clock; analysis_axis() gives the shift to the axis */
    const Clock *clock;
    uint64_t instructions; /* so far; only differences mean something */
    const Stacks *stacks;
    FunctionId task;    /* that runs, or that the frame belongs to */
    unsigned level;     /* of the running stack, or of the frame's */
    const Frame *frame; /* of ENTER and LEAVE */
    const Event *event;
    uint64_t address;   /* of ADDRESS, PROBE and a function's ENTER */
    FunctionId sampled; /* of a PC sample's EVENT */
    const char *text;   /* of LINE: without its end, and not always valid UTF-8 */
} Happening;

/* False ends the course. */
typedef bool (*Listener)(void *context, const Happening *happening);
