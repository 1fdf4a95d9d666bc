#include "analysis/stacks/stacks.h"

enum {
    FIRST_CAPACITY = 16,
};

static void stack_free(void *stack)
{
    g_free(((Stack *)stack)->frames);
    g_free(stack);
}

static void take_line(void *context, const Line *line)
{
    Stacks *stacks = context;
    stacks->summary->counts[COUNTED_LINES]++;
    if (stacks->summary->words)
        words_add(stacks->summary->words, line->text->str);
    const Turn *turn = stacks->turn;
    Instant instant = stacks->instant;
    stacks->turn = &(Turn){.offset = line->first.offset, .instructions = turn->instructions};
    stacks->instant = line->instant;
    stacks_tell(stacks, (Happening){HAPPENED_LINE, .event = &line->first, .text = line->text->str});
    stacks->turn = turn;
    stacks->instant = instant;
}

void stacks_init(Stacks *stacks, Functions *functions, const StreamInfo *stream, const Clock *clock)
{
    *stacks = (Stacks){.waiting = g_array_new(false, false, sizeof(Task)),
                       .spare = g_ptr_array_new_with_free_func(stack_free),
                       .entries = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                       .clock = clock,
                       .unwanted = summary_new(0)};
    lines_init(&stacks->lines, take_line, stacks);
    ledger_init(&stacks->ledger, functions, stream);
}

void stacks_clear(Stacks *stacks)
{
    g_array_append_val(stacks->waiting, stacks->task);
    for (unsigned i = 0; i < stacks->waiting->len; i++) {
        const Task *task = &g_array_index(stacks->waiting, Task, i);
        for (unsigned level = 0; level < task->count; level++)
            stack_free(task->levels[level]);
    }
    g_array_unref(stacks->waiting);
    g_ptr_array_unref(stacks->spare);
    g_hash_table_unref(stacks->entries);
    summary_free(stacks->unwanted);
    lines_clear(&stacks->lines);
    ledger_clear(&stacks->ledger);
}

unsigned stacks_levels(const Stacks *stacks)
{
    return stacks->task.count;
}

StackView stacks_level(const Stacks *stacks, unsigned level)
{
    const Stack *stack = stacks->task.levels[level];
    return (StackView){stack->frames, stack->depth,
                       stack->state == STACK_INTERRUPTED ? stack->resume : 0};
}

const Context *stacks_context(const Stacks *stacks)
{
    return &stacks->context;
}

/* Nothing calls main but the start-up code. */
static bool is_known_from_main(const Stacks *stacks)
{
    const Task *task = &stacks->task;
    Functions *functions = stacks->ledger.functions;
    if (!task->count || task_id(task) != functions_add_slot(functions, 0) ||
        task->levels[0]->depth < 2 ||
        !g_str_equal(functions_get(functions, task->levels[0]->frames[1].function)->name, "main"))
        return false;
    for (unsigned level = 0; level < task->count; level++) {
        const Stack *stack = task->levels[level];
        for (unsigned i = level ? 0 : 2; i < stack->depth; i++)
            if (stack->frames[i].flags & (FRAME_CUT | FRAME_TOO_DEEP))
                return false;
    }
    return !(task->levels[0]->frames[1].flags & FRAME_TOO_DEEP);
}

bool stacks_are_whole(const Stacks *stacks)
{
    return stacks->saw_start || is_known_from_main(stacks);
}

void stacks_tell(Stacks *stacks, Happening happening)
{
    if (!stacks->listener)
        return;
    happening.position = (Position){stacks->turn->offset, stacks->turn->instruction};
    happening.instant = stacks->instant;
    happening.clock = stacks->clock;
    happening.instructions = stacks->turn->instructions;
    happening.stacks = stacks;
    happening.task = stacks->task.count ? task_id(&stacks->task)
                                        : functions_add_slot(stacks->ledger.functions, 0);
    happening.level = MAX(stacks->task.count, 1) - 1;
    if (!stacks->listener(stacks->listener_context, &happening)) {
        stacks->listener = NULL;
        stacks->stopped = true;
    }
}

void stacks_pop_to(Stacks *stacks, unsigned depth, unsigned flags)
{
    while (stacks->stack->depth > depth)
        stacks_pop(stacks, flags);
}

/* The inner frames matter most, as when a stack overflows. They end and begin again. */
static void drop_outer_half(Stacks *stacks)
{
    const unsigned kept = DEPTH_LIMIT / 2;
    Stack *stack = stacks->stack;
    g_autofree Frame *inner = g_memdup2(stack->frames + stack->depth - kept, kept * sizeof(Frame));
    stacks->summary->counts[COUNTED_TOO_DEEP]++;
    stacks->saw_start = false;
    stacks_pop_to(stacks, 1, FRAME_CUT);
    for (unsigned i = 0; i < kept; i++) {
        stacks_push(stacks, inner[i].function, 0, inner[i].from,
                    FRAME_UNSEEN | FRAME_CUT | (i ? 0 : FRAME_TOO_DEEP) |
                        (inner[i].flags & (FRAME_TAIL | FRAME_INFERRED)));
    }
}

static void make_room(Stacks *stacks)
{
    Stack *stack = stacks->stack;
    if (stack->capacity >= DEPTH_LIMIT) {
        drop_outer_half(stacks);
        return;
    }
    stack->capacity = MIN(2 * stack->capacity, DEPTH_LIMIT);
    stack->frames = g_renew(Frame, stack->frames, stack->capacity);
}

void stacks_push(Stacks *stacks, FunctionId symbol, uint64_t address, uint64_t from, unsigned flags)
{
    if (stacks->stack->depth == stacks->stack->capacity)
        make_room(stacks);
    FunctionId caller = stack_top(stacks->stack)->function;
    stacks_push_on(stacks, ledger_find(&stacks->ledger, caller, symbol, address), address, from,
                   flags);
}

void stacks_pause(Stacks *stacks)
{
    Stack *stack = stacks->stack;
    if (!stack)
        return;
    stack->stopped = stacks_spent(stacks);
    for (unsigned i = 0; i < stack->depth; i++)
        stacks->ledger.open[stack->frames[i].function] = 0;
    stacks->stack = NULL;
}

void stacks_run(Stacks *stacks, Stack *stack)
{
    stacks_pause(stacks);
    stacks->stack = stack;
    stack->away =
        cost_less((Cost){stacks->turn->instructions, stacks->instant.time}, stack->stopped);
    for (unsigned i = 0; i < stack->depth; i++)
        stacks->ledger.open[stack->frames[i].function]++;
}

void stacks_open_level(Stacks *stacks, FunctionId root, unsigned flags)
{
    Stack *stack = stacks->spare->len
                       ? g_ptr_array_steal_index(stacks->spare, stacks->spare->len - 1)
                       : g_new0(Stack, 1);
    *stack = (Stack){stack->frames ? stack->frames : g_new(Frame, FIRST_CAPACITY), 1,
                     MAX(stack->capacity, FIRST_CAPACITY), .state = STACK_FRESH};
    uint32_t number = ledger_find(&stacks->ledger, NO_CALLER, root, 0);
    stacks->ledger.accounts[number].calls += !(flags & FRAME_UNSEEN);

    /* No return goes to an odd address, so none ends this frame. */
    stack->frames[0] = (Frame){
        1,    stacks->instant, stacks->turn->offset, stacks->turn->instruction, root, {0}, number,
        flags};
    stacks->task.levels[stacks->task.count++] = stack;
    stacks_run(stacks, stack);
    if (stacks->task.count > 1)
        stacks_tell(stacks, (Happening){HAPPENED_ENTER, .frame = stack->frames});
}

int64_t stacks_period(const Stacks *stacks, const Frame *frame)
{
    const int64_t *last = g_hash_table_lookup(stacks->entries, GUINT_TO_POINTER(frame->function));
    return last && frame->entered.time >= *last ? frame->entered.time - *last : -1;
}

static void time_interrupt(Stacks *stacks, const Frame *frame)
{
    InterruptRow *row = row_interrupt(summary_row(stacks->summary, frame->function));
    histogram_add(&row->durations, stacks->instant.time - frame->entered.time);
    int64_t period = stacks_period(stacks, frame);
    if (period >= 0)
        periods_add(&row->periods, period);
    int64_t *last = g_hash_table_lookup(stacks->entries, GUINT_TO_POINTER(frame->function));
    if (!last) {
        last = g_new(int64_t, 1);
        g_hash_table_insert(stacks->entries, GUINT_TO_POINTER(frame->function), last);
    }
    *last = frame->entered.time;
}

void stacks_close_level(Stacks *stacks, unsigned flags)
{
    Stack *stack = stacks->stack;
    stacks_pop_to(stacks, 1, flags);
    if (stacks->task.count > 1 && !stacks->tells_calls) {
        stack->frames->flags |= flags;
        stacks_tell(stacks, (Happening){HAPPENED_LEAVE, .frame = stack->frames});
    }
    if (stacks->task.count == 1)
        frame_charge(&stacks->ledger, stack->frames, stacks_spent(stacks));
    else if (stacks_pop(stacks, flags))
        time_interrupt(stacks, stack->frames);
    else if (stack->state != STACK_FRESH)
        g_hash_table_remove(stacks->entries, GUINT_TO_POINTER(stack->frames->function));
    stacks_pause(stacks);
    g_ptr_array_add(stacks->spare, stack);
    if (--stacks->task.count)
        stacks_run(stacks, stacks->task.levels[stacks->task.count - 1]);
}

static void charge_task(Stacks *stacks, const Task *task)
{
    for (unsigned level = 0; level < task->count; level++) {
        Stack *stack = task->levels[level];
        Cost spent = stack == stacks->stack ? stacks_spent(stacks) : stack->stopped;
        for (Frame *frame = stack->frames; frame < stack->frames + stack->depth; frame++) {
            frame_charge(&stacks->ledger, frame, spent);
            frame->counted = spent;
        }
    }
}

void stacks_charge(Stacks *stacks)
{
    charge_task(stacks, &stacks->task);
    for (unsigned i = 0; i < stacks->waiting->len; i++)
        charge_task(stacks, &g_array_index(stacks->waiting, Task, i));
}

void stacks_close_books(Stacks *stacks)
{
    stacks_charge(stacks);
    ledger_close(&stacks->ledger, stacks->summary);
}

void stacks_choose_summary(Stacks *stacks)
{
    bool is_wanted = !stacks->chosen_task ||
                     (stacks->task.count && task_id(&stacks->task) == stacks->chosen_task);
    Summary *summary = is_wanted ? stacks->wanted : stacks->unwanted;
    if (summary != stacks->summary && stacks->chosen_task)
        stacks_close_books(stacks);
    stacks->summary = summary;
}
