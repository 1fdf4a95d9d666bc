/* What an arrival does to the running stack, where it is no plain call or return. */
#include "analysis/stacks/stacks.h"

enum {
    NOT_FOUND = 0, /* frame 0 is no function's */
    LONGEST_INSTRUCTION = 4,
};

static unsigned find_return(const Stack *stack, uint64_t address)
{
    unsigned at = stack->depth - 1;
    while (at && (stack->frames[at].from != address || stack->frames[at].flags & FRAME_TAIL))
        at--;
    return at;
}

static unsigned find_function(const Stack *stack, FunctionId function, unsigned below)
{
    unsigned at = function ? below - 1 : NOT_FOUND;
    while (at && stack->frames[at].function != function)
        at--;
    return at;
}

/* The frame that a return from the top one ends: tail calls end with their parent. */
static unsigned last_called(const Stack *stack)
{
    unsigned at = stack->depth - 1;
    while (at > 1 && stack->frames[at].flags & FRAME_TAIL)
        at--;
    return at;
}

/* Execution is in the turn's function, though no call of it was seen. */
static void infer(Stacks *stacks, uint64_t from, unsigned flags)
{
    FunctionId function = turn_function(stacks->turn);
    if (!function && stacks->stack->depth == 1)
        function = functions_add_vicinity(stacks->ledger.functions, stacks->turn->address);
    if (!function || function == stack_top(stacks->stack)->function)
        return;
    stacks->summary->counts[COUNTED_INFERRED]++;
    stacks_push(stacks, function, 0, from, FRAME_UNSEEN | FRAME_INFERRED | FRAME_CUT | flags);
}

/* Keeps that many frames. Those that a plain return would not have ended are unwound. */
static void leave_to(Stacks *stacks, unsigned depth)
{
    stacks_pop_to(stacks, depth, depth >= last_called(stacks->stack) ? 0 : FRAME_UNWOUND);
}

/* As by longjmp. Which of the function's frames it goes on in is a guess. */
static void land_in(Stacks *stacks, unsigned at)
{
    Stack *stack = stacks->stack;
    if (at + 1 < last_called(stack) && find_function(stack, stack->frames[at].function, at))
        stack->frames[at].flags |= FRAME_INFERRED | FRAME_CUT;
    leave_to(stacks, at + 1);
}

static void take_return(Stacks *stacks)
{
    Stack *stack = stacks->stack;
    FunctionId function = turn_function(stacks->turn);
    unsigned called = last_called(stack);
    unsigned at = find_return(stack, stacks->turn->address);
    if (at) {
        leave_to(stacks, at);
    } else if (called && (at = find_function(stack, function, called))) {
        land_in(stacks, at);
    } else if (called && !stack->frames[called].from) {
        stacks_pop_to(stacks, called, 0);
    } else {
        stacks_pop_to(stacks, 1, FRAME_CUT | FRAME_UNWOUND);
    }
    infer(stacks, 0, 0);
}

static void take_jump(Stacks *stacks, uint64_t from)
{
    const Turn *turn = stacks->turn;
    Stack *stack = stacks->stack;
    FunctionId function = turn_function(turn);
    FunctionId top = stack_top(stack)->function;
    if (function ? function == top
                 : functions_get(stacks->ledger.functions, top)->kind != FUNCTION_SYMBOL)
        return;
    unsigned at = find_function(stack, function, stack->depth);
    unsigned tail = stack->depth > 1 ? FRAME_TAIL : 0;
    if (turn_is_at_entry(turn) || (!function && !find_return(stack, turn->address))) {
        /* Functions that jump to each other in a ring must not fill the stack. */
        if (at > last_called(stack))
            stacks_pop_to(stacks, at, 0);
        stacks_push(stacks, function, turn->address, tail ? from : 0, tail);
    } else if (find_return(stack, turn->address)) {
        take_return(stacks);
    } else if (at) {
        land_in(stacks, at);
    } else {
        infer(stacks, tail ? from : 0, tail);
    }
}

static void take_call(Stacks *stacks, uint64_t from)
{
    /* Code calls its next instruction to learn the PC, and its own middle for a far jump. */
    const Turn *turn = stacks->turn;
    FunctionId function = turn_function(turn);
    if (function ? turn_is_at_entry(turn) || function != stack_top(stacks->stack)->function
                 : turn->address != from)
        stacks_push(stacks, function, turn->address, from, 0);
}

static bool is_program_entry(const Stacks *stacks, uint64_t address)
{
    const uint64_t thumb_bit = 1;
    CodeRegion region;
    return stacks->code && code_map_region(stacks->code, &stacks->context, address, &region) &&
           region.image->entry && (region.image->entry & ~thumb_bit) == address - region.shift;
}

/* The first code of an interrupt or task, or the first that is seen. */
static void start(Stacks *stacks)
{
    const Turn *turn = stacks->turn;
    if (stacks->task.count == 1 && !stacks->waiting->len && is_program_entry(stacks, turn->address))
        stacks->saw_start = true;
    if (!(stacks->stack->frames->flags & FRAME_UNSEEN) && stacks->task.count > 1)
        stacks_push(stacks, turn_function(turn), turn->address, 0, 0);
    else if (turn_is_at_entry(turn))
        stacks_push(stacks, turn_function(turn), turn->address, 0, FRAME_CUT);
    else
        infer(stacks, 0, 0);
}

/* Something has run that the trace does not show. */
static void rejoin(Stacks *stacks)
{
    Stack *stack = stacks->stack;
    unsigned at = find_return(stack, stacks->turn->address);
    if (at) {
        stacks_pop_to(stacks, at, FRAME_CUT);
        infer(stacks, 0, 0);
        return;
    }
    at = turn_is_at_entry(stacks->turn)
             ? NOT_FOUND
             : find_function(stack, turn_function(stacks->turn), stack->depth);
    stacks_pop_to(stacks, at + 1, FRAME_CUT);
    stack->frames[0].flags |= FRAME_CUT;
    for (unsigned i = 1; i <= at; i++)
        stack->frames[i].flags |= FRAME_INFERRED | FRAME_CUT;
    if (turn_is_at_entry(stacks->turn))
        stacks_push(stacks, turn_function(stacks->turn), 0, 0, FRAME_CUT);
    else
        infer(stacks, 0, 0);
}

/* A handler may skip the instruction that it was called for, or have it run again. */
static bool resumes_at(const Stack *stack, uint64_t address)
{
    return stack->state == STACK_INTERRUPTED &&
           address + LONGEST_INSTRUCTION - stack->resume <= (uint64_t)2 * LONGEST_INSTRUCTION;
}

/* After code that the trace does not show: leaves the interrupts that must have ended. */
static void find_level(Stacks *stacks)
{
    unsigned level = stacks->task.count - 1;
    while (level && !resumes_at(stacks->task.levels[level - 1], stacks->turn->address))
        level--;

    /* With only user code traced, nothing else may tell that a handler has ended. */
    bool is_blind = stacks->has_levels && !(stacks->context.known & CONTEXT_EL);
    if (!level && is_blind && stacks->stack->depth == 1)
        level = stacks->task.count - 1;
    while (level && stacks->task.count > level)
        stacks_close_level(stacks, FRAME_CUT);
}

void stacks_arrive_slowly(Stacks *stacks)
{
    const Turn *turn = stacks->turn;
    stacks_begin(stacks);
    if (turn->from && turn->kind != TURN_REACHED) {
        stacks->stack->branch = turn->kind;
        stacks->stack->from = turn->from;
    }
    if (stacks->stack->branch == TURN_EXCEPTION_RETURN)
        stacks_return_from_interrupt(stacks);
    if (stacks->just_returned)
        stacks_take_marked_switch(stacks);
    if (stacks->stack->state == STACK_ASTRAY)
        find_level(stacks);
    Stack *stack = stacks->stack;
    StackState state = stack->state;
    TurnKind branch = stack->branch;
    uint64_t from = stack->from;
    bool is_on_course =
        state == STACK_RUNNING ||
        (state == STACK_INTERRUPTED && (!stack->resume || resumes_at(stack, turn->address)));
    bool is_back = stack_is_back_at(stack, turn->address);
    stack->state = STACK_RUNNING;
    stack->branch = TURN_JUMP;
    stack->from = 0;
    stacks->just_returned = false;
    if (state == STACK_FRESH)
        start(stacks);
    else if (!is_on_course && !is_back)
        rejoin(stacks);
    else if (branch == TURN_CALL && !is_back)
        take_call(stacks, from);
    else if (branch == TURN_RETURN)
        take_return(stacks);
    else
        take_jump(stacks, from);
}
