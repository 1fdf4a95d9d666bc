/* What each happening means for each kind of rule. */
#include "analysis/rules/cases.h"
#include "analysis/stacks/stacks.h"

enum {
    LAST_PACKET_SIZE = 64, /* no packet is longer */
};

/* Tasks go by their slot or context ID, which every analysis agrees on. */
static uint64_t task_of(const Monitor *monitor, const Happening *happening)
{
    return monitor->rule->scope == PER_TASK
               ? functions_get(monitor->functions, happening->task)->address
               : 0;
}

/* The calls whose whole length matters to the rule, or NULL. */
static const GArray *tracked_calls(const Monitor *monitor)
{
    RuleKind kind = monitor->rule->kind;
    return kind == RULE_LASTS          ? monitor->subject
           : kind == RULE_NEVER_DURING ? monitor->other
                                       : NULL;
}

static void open_call(Monitor *monitor, const Happening *happening, const Frame *frame)
{
    /* However it got there, a frame that is entered is where execution is now. */
    bool is_adopted = happening->kind != HAPPENED_ENTER;
    Case open = {frame_position(frame), frame->entered, .task = task_of(monitor, happening),
                 .is_cut = frame->flags & FRAME_CUT,
                 .is_inferred = is_adopted && frame->flags & FRAME_INFERRED};
    monitor->findings.has_run = true;
    if (monitor->rule->kind == RULE_NEVER_DURING) {
        monitor->findings.cases++;
        if (monitor->has_begun &&
            (frame->flags & FRAME_UNSEEN || (is_adopted && monitor->rule->scope != PER_TASK)))
            cases_doubt_unseen(monitor, open.position);
    }
    cases_open(monitor, open);
}

static void adopt_calls_of(Monitor *monitor, Happening happening, const Task *task)
{
    const GArray *tracked = tracked_calls(monitor);
    for (unsigned level = 0; tracked && level < task->count; level++) {
        const Stack *stack = task->levels[level];
        happening.task = task_id(task);
        for (const Frame *frame = stack->frames; frame < stack->frames + stack->depth; frame++)
            if (selection_has(tracked, frame->function) && cases_find_call(monitor, frame) < 0)
                open_call(monitor, &happening, frame);
    }
}

/* A range may begin in the middle of a call, also one of a task that waits through all of it. */
static void adopt_open_calls(Monitor *monitor, const Happening *happening)
{
    const GArray *waiting = happening->stacks->waiting;
    for (unsigned i = 0; happening->kind == HAPPENED_BEGIN && i < waiting->len; i++)
        adopt_calls_of(monitor, *happening, &g_array_index(waiting, Task, i));
    adopt_calls_of(monitor, *happening, &happening->stacks->task);
}

static void doubt_older_calls(Monitor *monitor, Position position)
{
    if (!monitor->findings.doubts[DOUBT_GAP].count)
        findings_doubt(&monitor->findings, DOUBT_UNSEEN, position,
                       "a call of %s may have begun unseen, before the trace or in a gap; record "
                       "from the target's reset, or try a later --from",
                       subject_name(monitor->rule->other));
}

/* What shows, after the forbidden one has come, that the stacks were not whole when it did. */
static void review_forbidden(Monitor *monitor, const Happening *happening)
{
    const Stacks *stacks = happening->stacks;
    bool was_in_handler =
        happening->kind != HAPPENED_BEGIN && stacks->stray_returns != monitor->stray_returns;
    bool has_older_tasks = happening->kind == HAPPENED_SWITCH && !stacks->saw_start &&
                           !monitor->other_is_single && monitor->rule->scope != PER_TASK;
    monitor->stray_returns = stacks->stray_returns;
    if (monitor->has_begun && (was_in_handler || has_older_tasks))
        doubt_older_calls(monitor, happening->position);
}

static void close_call(Monitor *monitor, const Happening *happening)
{
    const Frame *frame = happening->frame;
    if (cases_find_call(monitor, frame) < 0)
        open_call(monitor, happening, frame);
    unsigned index = cases_find_call(monitor, frame);
    Case *open = case_at(monitor, index);
    bool was_displaced = frame->flags & FRAME_UNSEEN && !open->is_cut; /* by a late arrival */
    if (monitor->rule->kind == RULE_NEVER_DURING || was_displaced) {
        g_array_remove_index(monitor->cases, index);
        return;
    }
    open->is_cut = frame->flags & FRAME_CUT;
    open->is_inferred &= open->is_cut;
    cases_report_if_overdue(monitor, happening, open);
    cases_close_timed(monitor, index, happening->instant);
}

static void enter_forbidden(Monitor *monitor, const Happening *happening)
{
    uint64_t task = task_of(monitor, happening);
    bool may_be_during = false;
    monitor->has_begun = true;
    for (unsigned i = monitor->cases->len; i-- > 0;) {
        const Case *open = case_at(monitor, i);
        if (open->task == task && !open->is_inferred) {
            cases_violate(monitor, happening, open);
            return;
        }
        may_be_during |= open->task == task;
    }
    if (may_be_during)
        cases_doubt_unseen(monitor, happening->position);
    else if (!monitor->other_is_single && !stacks_are_whole(happening->stacks))
        doubt_older_calls(monitor, happening->position);
}

static void alternate(Monitor *monitor, const Happening *happening, Case now)
{
    int index = cases_find_task(monitor, now.task);
    if (index < 0) {
        cases_open(monitor, now);
        return;
    }
    Case *last = case_at(monitor, index);
    monitor->findings.cases++;
    if (last->is_of_other == now.is_of_other)
        cases_violate(monitor, happening, last);
    *last = now;
}

/* A wait runs from the earliest call that has had no answer. */
static void answer_or_wait(Monitor *monitor, Case now, bool answers, bool asks)
{
    int index = cases_find_task(monitor, now.task);
    if (answers && index >= 0)
        cases_close_timed(monitor, index, now.start);
    if (asks && (answers || index < 0))
        cases_open(monitor, now);
}

static void hear_entry(Monitor *monitor, const Happening *happening)
{
    const Frame *frame = happening->frame;
    bool is_subject = selection_has(monitor->subject, frame->function);
    bool is_other = monitor->other && selection_has(monitor->other, frame->function);
    RuleKind kind = monitor->rule->kind;
    Case now = {happening->position, happening->instant, .task = task_of(monitor, happening),
                .is_of_other = is_other};
    if ((is_subject || is_other) && !(frame->flags & FRAME_UNSEEN)) {
        monitor->findings.has_run = true;
        if (kind == RULE_RECURS) {
            monitor->has_begun = true;
            answer_or_wait(monitor, now, true, true);
        } else if (kind == RULE_FOLLOWED) {
            answer_or_wait(monitor, now, is_other, is_subject);
        } else if (kind == RULE_ALTERNATES) {
            alternate(monitor, happening, now);
        } else if (kind == RULE_NEVER_DURING && is_subject) {
            enter_forbidden(monitor, happening);
        }
    }
    if (kind == RULE_LASTS ? is_subject : kind == RULE_NEVER_DURING && is_other)
        open_call(monitor, happening, frame);
}

/* Software trace shows that an interrupt is missing only if it shows others. */
static void begin_first_wait(Monitor *monitor, const Happening *happening)
{
    if (monitor->rule->kind != RULE_RECURS || monitor->has_begun ||
        !instant_is_bounded(happening->instant) || !stacks_levels(happening->stacks) ||
        !(monitor->findings.sees_code || happening->kind == HAPPENED_ENTER))
        return;
    monitor->has_begun = true;
    cases_open(monitor, (Case){happening->position, happening->instant, .is_first = true});
}

static void reach(Monitor *monitor, const Happening *happening, uint64_t address)
{
    if (monitor->rule->subject || address < monitor->address.first ||
        address >= monitor->address.end)
        return;
    monitor->findings.has_run = true;
    cases_violate(monitor, happening, &(Case){.position = happening->position});
}

static void doubt_gap(Findings *findings, const Happening *happening)
{
    const Event *event = happening->event;
    if (event->type == EVENT_GAP)
        findings_doubt(findings, DOUBT_GAP, happening->position,
                       "a gap (%s) may hide a violation; %s", gap_reason_name(event->gap.reason),
                       event->gap.reason == GAP_UNKNOWN_MEMORY
                           ? "give all the code with --elf or --image"
                           : "see tracekeep doctor, or check a range that has none");
    else
        findings_doubt(findings, DOUBT_GAP, happening->position, "%s",
                       event->type == EVENT_WARNING
                           ? "the trace contradicts the code; give the ELF file that really ran"
                       : event->type == EVENT_CYCLES
                           ? "the trace has lost count of the cycles; check a range without that"
                           : "a pause of the trace may hide a violation; trace without filters");
}

static void hear_gap(Monitor *monitor, const Happening *happening)
{
    const Event *event = happening->event;
    GapReason reason = event->type == EVENT_GAP ? event->gap.reason : GAP_REASON_COUNT;
    if (reason == GAP_UNKNOWN_MEMORY && !(event->flags & EVENT_NO_ADDRESS))
        reach(monitor, happening, event->gap.detail);
    if (event->type == EVENT_CYCLES && !monitor->rule->limit.amount)
        return;

    /* Where only the path is lost, every interrupt still shows. A last packet is often cut. */
    bool hides_only_code =
        reason == GAP_UNKNOWN_MEMORY || reason == GAP_PATH_UNKNOWN || event->type == EVENT_WARNING;
    bool is_end =
        reason == GAP_TRUNCATED && event->offset + LAST_PACKET_SIZE >= monitor->stream->end;
    bool hides_entries = !is_end && (monitor->needs_code || !hides_only_code);
    if (hides_entries)
        doubt_gap(&monitor->findings, happening);
    cases_note_open_lapses(monitor, happening->instant);
    if (is_end) {
        monitor->last_instant = happening->instant;
        monitor_conclude(monitor);
        monitor->has_ended = true;
    } else if (tracked_calls(monitor)) {
        /* Their LEAVE will tell whether they went on. */
        for (unsigned i = 0; i < monitor->cases->len; i++)
            case_at(monitor, i)->is_inferred = true;
    } else if (hides_entries) {
        monitor_break(monitor);
    }
}

void monitor_hear(Monitor *monitor, const Happening *happening)
{
    monitor->has_ended &= happening->kind == HAPPENED_LEAVE;
    if (monitor->has_ended)
        return;
    if (monitor->rule->kind == RULE_NEVER_DURING)
        review_forbidden(monitor, happening);
    if (happening->kind == HAPPENED_BEGIN || happening->kind == HAPPENED_SWITCH)
        adopt_open_calls(monitor, happening);
    if (instant_earliest(happening->instant) > monitor->deadline)
        cases_find_overdue(monitor, happening);
    const GArray *tracked = tracked_calls(monitor);
    switch (happening->kind) {
    case HAPPENED_ENTER:
        if (monitor->subject)
            hear_entry(monitor, happening);
        break;
    case HAPPENED_LEAVE:
        if (tracked && selection_has(tracked, happening->frame->function))
            close_call(monitor, happening);
        break;
    case HAPPENED_ADDRESS:
        reach(monitor, happening, happening->address);
        break;
    case HAPPENED_GAP:
        hear_gap(monitor, happening);
        return;
    case HAPPENED_END:
        monitor->last_instant = happening->instant;
        cases_note_open_lapses(monitor, happening->instant);
        break;
    default:
        break;
    }
    if (!monitor->subject && stacks_levels(happening->stacks))
        monitor->findings.cases = 1;
    begin_first_wait(monitor, happening);
}
