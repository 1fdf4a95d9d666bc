#include "analysis/listing/activation.h"

Activation activation_of(const Task *task, unsigned level, unsigned depth)
{
    const Frame *frame = &task->levels[level]->frames[depth];
    return (Activation){task_id(task), level, frame->function, frame_position(frame),
                        !(frame->flags & FRAME_UNSEEN)};
}

bool activation_is(const Activation *wanted, FunctionId task, unsigned level, const Frame *frame)
{
    int order = position_compare(frame_position(frame), wanted->entered);
    return task == wanted->task && level == wanted->level && frame->function == wanted->function &&
           (wanted->is_seen ? order == 0 : order <= 0);
}

const Task *activation_find(const Stacks *stacks, const Activation *wanted, unsigned *depth)
{
    for (unsigned i = 0; i <= stacks->waiting->len; i++) {
        const Task *task = i ? &g_array_index(stacks->waiting, Task, i - 1) : &stacks->task;
        const Stack *stack = wanted->level < task->count ? task->levels[wanted->level] : NULL;
        for (*depth = stack ? stack->depth : 0; (*depth)-- > 0;)
            if (activation_is(wanted, task_id(task), wanted->level, &stack->frames[*depth]))
                return task;
    }
    return NULL;
}
