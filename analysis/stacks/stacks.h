/* The stacks of one core. stacks.c opens and closes frames, calls.c follows calls and returns,
 * interrupts.c follows exceptions, tasks and gaps, and stacks_bytes.c saves them.
 * Threads: that of the Tracker that it belongs to. */
#pragma once

#include "analysis/stacks/ledger.h"
#include "analysis/stacks/lines.h"
#include "analysis/stacks/turn.h"

enum {
    FRAME_RECURSIVE_BIT = 16, /* of a frame's flags: its function has a frame below it */
};

typedef enum StackState {
    STACK_RUNNING,
    STACK_FRESH,       /* nothing has run on it yet */
    STACK_INTERRUPTED, /* it goes on at "resume" */
    STACK_ASTRAY,      /* code has run that the trace does not show */
    STACK_STATE_COUNT,
} StackState;

typedef struct Stack {
    Frame *frames;
    unsigned depth;
    unsigned capacity;
    Cost away;    /* all that was spent elsewhere, while it runs */
    Cost stopped; /* all that was spent on it, while it does not */
    uint64_t resume;
    StackState state;
    TurnKind branch; /* how its last range ended, if no arrival has followed */
    uint64_t from;
} Stack;

typedef struct Task {
    Stack *levels[NESTING_LIMIT];
    unsigned count;
} Task;

struct Stacks {
    Task task;
    Stack *stack;         /* the running one; NULL at the start and after a loss */
    GArray *waiting;      /* of Task, the longest waiting first */
    GPtrArray *spare;     /* of Stack */
    FunctionId next_task; /* marked, and due at the next return from all interrupts */
    bool just_returned;   /* from an interrupt, with no instruction since */
    GHashTable *entries;  /* by interrupt, the time of its last entry */
    Context context;
    bool has_levels; /* exception levels, of which 0 runs no handler */
    Lines lines;
    Ledger ledger;

    /* The turn at hand. */
    const Turn *turn;
    Instant instant;

    const Clock *clock;
    Summary *summary; /* that is being added to */
    Summary *wanted;  /* the same, while the chosen task runs or if none is chosen */
    Summary *unwanted;
    FunctionId chosen_task;
    Listener listener;
    void *listener_context;
    bool tells_calls; /* and not only interrupts */
    bool stopped;     /* by the listener */

    const CodeMap *code;
    bool saw_start;         /* of the program, and nothing has been lost or dropped since */
    uint64_t stray_returns; /* from interrupts whose entry was not seen; it is not saved */
};

void stacks_init(Stacks *stacks, Functions *functions, const StreamInfo *stream,
                 const Clock *clock);
void stacks_clear(Stacks *stacks);

/* Whether no call can be open, in any task, that the stacks lack. */
bool stacks_are_whole(const Stacks *stacks);

/* Fills in all that any happening has, and passes it to the listener. */
void stacks_tell(Stacks *stacks, Happening happening);

static inline Frame *stack_top(const Stack *stack)
{
    return &stack->frames[stack->depth - 1];
}

/* Whether it goes on where the trace left it: after a sleep, or a call of code that is not traced.
 */
static inline bool stack_is_back_at(const Stack *stack, uint64_t address)
{
    return stack->state == STACK_ASTRAY && stack->from == address && stack->branch <= TURN_CALL;
}

static inline FunctionId task_id(const Task *task)
{
    return task->levels[0]->frames[0].function;
}

/* What the running stack has spent so far. */
static inline Cost stacks_spent(const Stacks *stacks)
{
    return cost_less((Cost){stacks->turn->instructions, stacks->instant.time}, stacks->stack->away);
}

/* The callee is the symbol, or else the address. */
void stacks_push(Stacks *stacks, FunctionId symbol, uint64_t address, uint64_t from,
                 unsigned flags);

/* The same, given room for the frame and its account. */
static inline __attribute__((always_inline)) void
stacks_push_on(Stacks *stacks, uint32_t number, uint64_t address, uint64_t from, unsigned flags)
{
    Frame *frame = &stacks->stack->frames[stacks->stack->depth++];
    Account *account = &stacks->ledger.accounts[number];
    account->calls += !(flags & FRAME_UNSEEN);
    flags |= (stacks->ledger.open[account->callee]++ > 0) << FRAME_RECURSIVE_BIT;
    *frame = (Frame){from,
                     stacks->instant,
                     stacks->turn->offset,
                     stacks->turn->instruction,
                     account->callee,
                     stacks_spent(stacks),
                     number,
                     flags};
    if (G_UNLIKELY(stacks->tells_calls))
        stacks_tell(stacks, (Happening){HAPPENED_ENTER, .frame = frame, .address = address});
}

static inline void frame_charge(Ledger *ledger, const Frame *frame, Cost spent)
{
    cost_add(&ledger->accounts[frame->edge].costs[frame->flags >> FRAME_RECURSIVE_BIT],
             cost_less(spent, frame->counted));
}

/* Returns whether the frame had a duration. */
static inline __attribute__((always_inline)) bool stacks_pop(Stacks *stacks, unsigned flags)
{
    Stack *stack = stacks->stack;
    Frame *frame = stack_top(stack);
    frame->flags |= flags;
    frame_charge(&stacks->ledger, frame, stacks_spent(stacks));
    stacks->ledger.open[frame->function]--;
    bool is_timed = frame_is_timed(frame, stacks->instant);
    if (G_LIKELY(is_timed))
        ledger_time(&stacks->ledger, frame, stacks->instant.time - frame->entered.time,
                    stacks->turn->offset);
    if (G_UNLIKELY(stacks->tells_calls))
        stacks_tell(stacks, (Happening){HAPPENED_LEAVE, .frame = frame});
    stack->depth--;
    return is_timed;
}

void stacks_pop_to(Stacks *stacks, unsigned depth, unsigned flags);

/* Adds a level to the task, with the frame of a task or an interrupt, and runs it. */
void stacks_open_level(Stacks *stacks, FunctionId root, unsigned flags);

/* Ends the running one, and runs the one below if there is one. */
void stacks_close_level(Stacks *stacks, unsigned flags);

void stacks_pause(Stacks *stacks);
void stacks_run(Stacks *stacks, Stack *stack);

/* After a change of task or of the wanted summary. */
void stacks_choose_summary(Stacks *stacks);

/* Books the costs of the open frames so far, so that a saved state starts with none. */
void stacks_charge(Stacks *stacks);

/* Moves all costs so far to the summary. */
void stacks_close_books(Stacks *stacks);

void stacks_arrive_slowly(Stacks *stacks);

/* Takes the turn at hand, which is an arrival. */
static inline __attribute__((always_inline)) void stacks_arrive(Stacks *stacks, uint16_t *hint)
{
    const Turn *turn = stacks->turn;
    FunctionId function = turn_function(turn);
    if (turn->kind == TURN_CALL &&
        (function ? turn_is_at_entry(turn) : turn->address != turn->from)) {
        const Stack *stack = stacks->stack;
        if (G_LIKELY(stack->depth < stack->capacity &&
                     account_is_for(&stacks->ledger.accounts[turn->account],
                                    stack_top(stack)->function, function, turn->address))) {
            stacks_push_on(stacks, turn->account, turn->address, turn->from, 0);
            return;
        }
        stacks_push(stacks, function, turn->address, turn->from, 0);
        *hint = stack_top(stack)->edge;
        return;
    }
    if (turn->kind == TURN_RETURN) {
        const Frame *top = stack_top(stacks->stack);
        if (G_LIKELY(top->from == turn->address && (!function || top[-1].function == function) &&
                     !(top->flags & FRAME_TAIL))) {
            stacks_pop(stacks, 0);
            return;
        }
    }
    stacks_arrive_slowly(stacks);
}

/* Takes the turn at hand, which is none. */
void stacks_take(Stacks *stacks, const Event *event);

/* The unknown task runs, if none does. */
void stacks_begin(Stacks *stacks);
void stacks_return_from_interrupt(Stacks *stacks);

/* The task that was last marked takes over, unless an interrupt still runs. */
void stacks_take_marked_switch(Stacks *stacks);

void stacks_pack(const Stacks *stacks, GString *bytes);

/* The turn at hand is where they were packed. */
void stacks_unpack(Stacks *stacks, Unpacker *from);
