/* What exceptions, task switches, gaps and other events do to the stacks. */
#include "analysis/stacks/stacks.h"
#include "decode/exception.h"

static void open_task(Stacks *stacks, FunctionId id)
{
    stacks_open_level(stacks, id, FRAME_UNSEEN | FRAME_CUT);
    stacks_choose_summary(stacks);
}

void stacks_begin(Stacks *stacks)
{
    Functions *functions = stacks->ledger.functions;
    if (!stacks->stack)
        open_task(stacks, stacks->context.known & CONTEXT_ID
                              ? functions_add_context(functions, stacks->context.context_id)
                              : functions_add_slot(functions, 0));
}

static void cut_to_level(Stacks *stacks, unsigned count)
{
    while (stacks->task.count > count)
        stacks_close_level(stacks, FRAME_CUT);
}

static void wake(Stacks *stacks, unsigned waiting)
{
    stacks->task = g_array_index(stacks->waiting, Task, waiting);
    g_array_remove_index(stacks->waiting, waiting);
    stacks_run(stacks, stacks->task.levels[stacks->task.count - 1]);
}

static void switch_task(Stacks *stacks, FunctionId id)
{
    Functions *functions = stacks->ledger.functions;
    if (task_id(&stacks->task) == id)
        return;

    /* What ran as the unknown task may have been any. */
    if (task_id(&stacks->task) == functions_add_slot(functions, 0)) {
        cut_to_level(stacks, 0);
    } else {
        stacks_pause(stacks);
        g_array_append_val(stacks->waiting, stacks->task);
        stacks->task.count = 0;
    }
    unsigned at = stacks->waiting->len;
    while (at && task_id(&g_array_index(stacks->waiting, Task, at - 1)) != id)
        at--;
    if (!at && stacks->waiting->len == TASK_LIMIT) {
        stacks->saw_start = false;
        wake(stacks, 0);
        cut_to_level(stacks, 0);
    }
    if (at)
        wake(stacks, at - 1);
    else
        open_task(stacks, id);
    stacks_choose_summary(stacks);
    stacks->ledger.accounts[stacks->task.levels[0]->frames[0].edge].calls++;
    stacks_tell(stacks, (Happening){.kind = HAPPENED_SWITCH});
}

void stacks_take_marked_switch(Stacks *stacks)
{
    if (stacks->task.count == 1 && stacks->next_task)
        switch_task(stacks, stacks->next_task);
    if (stacks->task.count == 1)
        stacks->next_task = NO_FUNCTION;
}

void stacks_return_from_interrupt(Stacks *stacks)
{
    if (stacks->task.count > 1) {
        stacks_close_level(stacks, 0);
    } else {
        /* Its entry was not seen, so the frames so far were its own. */
        stacks->stray_returns++;
        stacks_pop_to(stacks, 1, FRAME_CUT);
        stacks->stack->state = STACK_FRESH;
        stacks->stack->branch = TURN_JUMP;
    }
    stacks->just_returned = true;
}

/* Any task may have run meanwhile, so nothing is kept. */
static void forget_all(Stacks *stacks)
{
    stacks->saw_start = false;
    lines_flush(&stacks->lines);
    cut_to_level(stacks, 0);
    while (stacks->waiting->len) {
        wake(stacks, stacks->waiting->len - 1);
        cut_to_level(stacks, 0);
    }
    stacks->next_task = NO_FUNCTION;
    g_hash_table_remove_all(stacks->entries);
}

static void spoil_durations(Task *task)
{
    for (unsigned level = 0; level < task->count; level++)
        for (unsigned i = 0; i < task->levels[level]->depth; i++)
            task->levels[level]->frames[i].flags |= FRAME_CUT;
}

static void lose_time(Stacks *stacks)
{
    spoil_durations(&stacks->task);
    for (unsigned i = 0; i < stacks->waiting->len; i++)
        spoil_durations(&g_array_index(stacks->waiting, Task, i));
    g_hash_table_remove_all(stacks->entries);
}

static void go_astray(Stacks *stacks)
{
    Stack *stack = stacks->stack;
    if (!stack)
        return;
    if (stack->branch == TURN_EXCEPTION_RETURN)
        stacks_return_from_interrupt(stacks);
    if (stacks->stack->state != STACK_INTERRUPTED)
        stacks->stack->state = STACK_ASTRAY;
}

static void enter_interrupt(Stacks *stacks, const char *name, unsigned flags)
{
    if (stacks->task.count == NESTING_LIMIT) {
        stacks->summary->counts[COUNTED_TOO_DEEP]++;
        stacks->saw_start = false;
        cut_to_level(stacks, 1);
        flags |= FRAME_TOO_DEEP;
    }
    stacks->just_returned = false;
    stacks_open_level(stacks, functions_add_interrupt(stacks->ledger.functions, name), flags);
}

static void take_exception(Stacks *stacks, const Event *event)
{
    ExceptionScheme scheme = event->exception.scheme;
    ExceptionName name = exception_name(scheme, event->exception.number);
    bool is_reset = !g_ascii_strcasecmp(name.text, "reset");
    if (is_reset) {
        forget_all(stacks);
        stacks->saw_start = true;
    }
    stacks_begin(stacks);
    if (stacks->stack->branch == TURN_EXCEPTION_RETURN)
        stacks_return_from_interrupt(stacks);
    bool replaces_handler = event->exception.tail_chained && !stacks->just_returned;
    stacks->stray_returns += replaces_handler && stacks->task.count == 1;
    if (replaces_handler && stacks->task.count > 1) {
        /* A late arrival takes the place of one whose handler has not begun, and which comes again.
         */
        bool is_late = stacks->stack->state == STACK_FRESH;
        Account *account = &stacks->ledger.accounts[stacks->stack->frames->edge];
        account->calls -= is_late && account->calls;
        stacks_close_level(stacks, is_late ? FRAME_CUT | FRAME_UNSEEN : 0);
    }
    if (!event->exception.tail_chained && stacks->just_returned)
        stacks_take_marked_switch(stacks);
    Stack *stack = stacks->stack;
    if (stack->state == STACK_RUNNING) {
        stack->state = STACK_INTERRUPTED;
        stack->resume = event->flags & EVENT_NO_ADDRESS ? 0 : event->exception.return_address;
    }
    bool is_m_profile = scheme == EXCEPTIONS_ETMV4_M || scheme == EXCEPTIONS_ETMV3_M;
    enter_interrupt(stacks, name.text, 0);
    if (is_reset || g_str_equal(name.text, "debug halt") ||
        (is_m_profile && exception_vector(scheme, event->exception.number) == NO_VECTOR))
        stacks_close_level(stacks, FRAME_CUT); /* it has no handler to return from */
}

static void take_exception_trace(Stacks *stacks, const Event *event)
{
    ExceptionName name = exception_vector_name(event->exception_trace.number);
    if (event->exception_trace.action == EXCEPTION_ENTER) {
        enter_interrupt(stacks, name.text, 0);
        return;
    }
    unsigned count = stacks->task.count;
    while (count > 1 &&
           !g_str_equal(name.text, functions_get(stacks->ledger.functions,
                                                 stacks->task.levels[count - 1]->frames->function)
                                       ->name))
        count--;
    cut_to_level(stacks, count);
    stacks->stray_returns += event->exception_trace.action == EXCEPTION_EXIT && count == 1;
    if (event->exception_trace.action == EXCEPTION_EXIT && count > 1)
        stacks_close_level(stacks, 0);
    else if (event->exception_trace.action == EXCEPTION_RESUME && count == 1 &&
             event->exception_trace.number)
        enter_interrupt(stacks, name.text, FRAME_UNSEEN | FRAME_INFERRED | FRAME_CUT);
    stacks_take_marked_switch(stacks);
}

static void take_context(Stacks *stacks, const Context *context)
{
    stacks->context = *context;
    if (!stacks->stack)
        return;
    if (stacks->stack->branch == TURN_EXCEPTION_RETURN)
        stacks_return_from_interrupt(stacks);
    if (context->known & CONTEXT_ID)
        switch_task(stacks, functions_add_context(stacks->ledger.functions, context->context_id));
    if (context->known & CONTEXT_EL && context->el == 0 && stacks->has_levels)
        cut_to_level(stacks, 1);
}

static void take_stimulus(Stacks *stacks, const Event *event)
{
    bool is_itm = !(event->stimulus.traits & STIMULUS_MASTER);
    if (is_itm && event->stimulus.port == TASK_SWITCH_PORT && event->stimulus.size == 1) {
        stacks->next_task = functions_add_slot(stacks->ledger.functions, event->stimulus.value);
        stacks_take_marked_switch(stacks);
    } else if (!is_itm || event->stimulus.port != TASK_NAME_PORT) {
        lines_take(&stacks->lines, event, stacks->instant);
    }
}

static void take_sample(Stacks *stacks, const Event *event)
{
    Summary *summary = stacks->summary;
    summary->counts[COUNTED_SAMPLES]++;
    if (event->flags & EVENT_NO_ADDRESS) {
        summary->counts[COUNTED_SLEEP_SAMPLES] += event->pc_sample == SAMPLE_ASLEEP;
        return;
    }
    summary_row(summary, turn_function(stacks->turn))->samples++;
    summary_row(summary, stacks->stack->frames->function)->samples++;
}

static void take_data(Summary *summary, const DataTransfer *data)
{
    summary->counts[COUNTED_DATA]++;
    if (data->known & DATA_ADDRESS)
        summary_note_data(summary, data_address_key(data->address));
    if (data->known & DATA_VALUE)
        summary_note_data(summary, data->value);
}

static void take_break(Stacks *stacks, const Event *event)
{
    Counter counter = event->type == EVENT_GAP       ? COUNTED_GAPS
                      : event->type == EVENT_WARNING ? COUNTED_WARNINGS
                                                     : COUNTED_PAUSES;

    /* Trace that starts hides nothing that a gap has not. */
    if (counter == COUNTED_PAUSES && !stacks->stack)
        return;
    stacks->summary->counts[counter] += event->type != EVENT_CYCLES;
    stacks_tell(stacks, (Happening){HAPPENED_GAP, .event = event});
    stacks->saw_start &= event->type == EVENT_CYCLES;
    if (event->type == EVENT_TRACE_ON)
        g_hash_table_remove_all(stacks->entries); /* a pause can hide whole interrupts */
    if (event->type == EVENT_CYCLES)
        lose_time(stacks);
    else if (event_loses_trace(event))
        forget_all(stacks);
    else
        go_astray(stacks);
}

static void take_event(Stacks *stacks, const Event *event)
{
    switch (event->type) {
    case EVENT_GAP:
    case EVENT_WARNING:
    case EVENT_TRACE_ON:
    case EVENT_CYCLES:
        take_break(stacks, event);
        return;
    case EVENT_CONTEXT:
        take_context(stacks, &event->context);
        return;
    case EVENT_EXCEPTION:
        take_exception(stacks, event);
        return;
    default:
        break;
    }
    stacks_begin(stacks);
    if (event->type == EVENT_EXCEPTION_RETURN)
        stacks_return_from_interrupt(stacks);
    else if (event->type == EVENT_EXCEPTION_TRACE)
        take_exception_trace(stacks, event);
    else
        stacks_tell(stacks, (Happening){HAPPENED_EVENT, .event = event,
                                        .sampled = turn_function(stacks->turn)});
    if (event->type == EVENT_STIMULUS)
        take_stimulus(stacks, event);
    else if (event->type == EVENT_PC_SAMPLE)
        take_sample(stacks, event);
    else if (event->type == EVENT_DATA)
        take_data(stacks->summary, &event->data);
}

void stacks_take(Stacks *stacks, const Event *event)
{
    const Turn *turn = stacks->turn;
    if (turn->from && stacks->stack) {
        stacks->stack->branch = turn->branch;
        stacks->stack->from = turn->from;
    }
    if (turn->kind == TURN_EVENT) {
        take_event(stacks, event);
    } else if (turn->kind == TURN_REACHED) {
        if (stacks->stack && (stacks->stack->state == STACK_RUNNING ||
                              stack_is_back_at(stacks->stack, turn->address)))
            stacks_arrive_slowly(stacks);
    } else if (turn->kind == TURN_TASK_MARK) {
        stacks->next_task = functions_add_slot(stacks->ledger.functions, turn->address);
    } else if (turn->kind == TURN_WATCHED || turn->kind == TURN_PROBE) {
        stacks_tell(stacks,
                    (Happening){turn->kind == TURN_PROBE ? HAPPENED_PROBE : HAPPENED_ADDRESS,
                                .address = turn->address});
    } else if (turn->kind == TURN_UNCOMMITTED) {
        lose_time(stacks);
    } else if (turn->kind == TURN_LAST_LINES) {
        lines_flush(&stacks->lines);
    } else if (turn->kind == TURN_GLANCE) {
        stacks_tell(stacks, (Happening){.kind = HAPPENED_GLANCE});
    } else if (turn->kind == TURN_NEW_SPAN && stacks->stack) {
        stacks_tell(stacks, (Happening){HAPPENED_GAP, .event = &(Event){.offset = turn->offset,
                                                                        .type = EVENT_TRACE_ON}});
        forget_all(stacks);
    }
}
