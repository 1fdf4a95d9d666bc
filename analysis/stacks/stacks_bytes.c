/* The stacks as a checkpoint keeps them. Functions go by name, so that any analysis can read it. */
#include "analysis/stacks/stacks.h"

static void pack_function(const Stacks *stacks, FunctionId id, GString *bytes)
{
    function_pack(functions_get(stacks->ledger.functions, id), bytes);
}

static void pack_stack(const Stacks *stacks, const Stack *stack, GString *bytes)
{
    pack(bytes, stack->depth - 1);
    for (const Frame *frame = stack->frames; frame < stack->frames + stack->depth; frame++) {
        pack_function(stacks, frame->function, bytes);
        pack(bytes, frame->from);
        pack(bytes, frame->offset);
        pack(bytes, frame->instruction);
        pack(bytes, frame->flags);
        instant_pack(frame->entered, bytes);
    }
    pack(bytes, stack->resume);
    pack(bytes, stack->state);
    pack(bytes, stack->branch);
    pack(bytes, stack->from);
}

static void unpack_stack(Stacks *stacks, Unpacker *from)
{
    unsigned depth = unpack_below(from, DEPTH_LIMIT) + 1;
    for (unsigned i = 0; i < depth; i++) {
        FunctionId function = functions_unpack(stacks->ledger.functions, from);
        if (i)
            stacks_push(stacks, function, 0, 0, FRAME_UNSEEN);
        else
            stacks_open_level(stacks, function, FRAME_UNSEEN);
        Frame *frame = stack_top(stacks->stack);
        uint64_t called_from = unpack(from);
        frame->from = i ? called_from : frame->from; /* no return may end the first frame */
        frame->offset = unpack(from);
        frame->instruction = unpack(from);
        frame->flags = unpack_below(from, 2 << FRAME_RECURSIVE_BIT);
        frame->entered = instant_unpack(from);
    }
    Stack *stack = stacks->stack;
    stack->resume = unpack(from);
    stack->state = unpack_below(from, STACK_STATE_COUNT);
    stack->branch = unpack_below(from, TURN_REACHED);
    stack->from = unpack(from);
}

void stacks_pack(const Stacks *stacks, GString *bytes)
{
    pack(bytes, stacks->waiting->len);
    for (unsigned i = 0; i <= stacks->waiting->len; i++) {
        const Task *task =
            i < stacks->waiting->len ? &g_array_index(stacks->waiting, Task, i) : &stacks->task;
        pack(bytes, task->count);
        for (unsigned level = 0; level < task->count; level++)
            pack_stack(stacks, task->levels[level], bytes);
    }
    pack_function(stacks, stacks->next_task, bytes);
    pack(bytes, stacks->just_returned);
    pack(bytes, g_hash_table_size(stacks->entries));
    GHashTableIter iterator;
    void *interrupt;
    void *time;
    g_hash_table_iter_init(&iterator, stacks->entries);
    while (g_hash_table_iter_next(&iterator, &interrupt, &time)) {
        pack_function(stacks, GPOINTER_TO_UINT(interrupt), bytes);
        pack_signed(bytes, *(int64_t *)time);
    }
    const Context *context = &stacks->context;
    const uint32_t fields[] = {context->context_id, context->vmid, context->el, context->security,
                               context->known};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        pack(bytes, fields[i]);
    lines_pack(&stacks->lines, bytes);
    pack(bytes, stacks->saw_start);
}

void stacks_unpack(Stacks *stacks, Unpacker *from)
{
    for (unsigned waiting = unpack_below(from, TASK_LIMIT + 1);; waiting--) {
        for (unsigned levels = unpack_below(from, NESTING_LIMIT + 1); levels; levels--)
            unpack_stack(stacks, from);
        if (!waiting || !stacks->task.count)
            break;
        stacks_pause(stacks);
        g_array_append_val(stacks->waiting, stacks->task);
        stacks->task.count = 0;
    }
    stacks->next_task = functions_unpack(stacks->ledger.functions, from);
    stacks->just_returned = unpack(from);
    for (size_t left = unpack_count(from); left; left--) {
        FunctionId interrupt = functions_unpack(stacks->ledger.functions, from);
        int64_t time = unpack_time(from);
        g_hash_table_insert(stacks->entries, GUINT_TO_POINTER(interrupt),
                            g_memdup2(&time, sizeof time));
    }
    stacks->context.context_id = unpack(from);
    stacks->context.vmid = unpack(from);
    stacks->context.el = unpack(from);
    stacks->context.security = unpack(from);
    stacks->context.known = unpack(from);
    lines_unpack(&stacks->lines, from);
    stacks->saw_start = from->at < from->end && unpack(from); /* older checkpoints end before it */
}
