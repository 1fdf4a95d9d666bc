#include "analysis/listing/stepper.h"

#include "analysis/filter.h"
#include "analysis/index/index.h"

enum {
    FIRST_WINDOW = 256,
    WINDOW_GROWTH = 8,
    BYTE_LIMIT = 3 * PART_SIZE,
    INSTRUCTION_LIMIT = 1 << 20,
};

static bool is_before(Position a, Position b)
{
    return position_compare(a, b) < 0;
}

SourcePlace stepper_place(Stepper *stepper, uint64_t address, const Context *context)
{
    CachedLine *cached = &stepper->lines[address / 2 % LINES_CACHED];
    if (cached->address != address || cached->setup != stepper->setup ||
        !context_matches(&cached->context, context))
        *cached = (CachedLine){address, stepper->setup, *context,
                               code_map_place(stepper->setup->code, context, address)};
    return cached->place;
}

static bool is_same_line(const SourcePlace *a, const SourcePlace *b)
{
    return a->file && b->file && a->line == b->line &&
           (a->file == b->file || g_str_equal(a->file, b->file));
}

static void take_instruction(Stepper *stepper, const Happening *happening)
{
    const Stacks *stacks = happening->stacks;
    if (is_before(happening->position, stepper->from) ||
        !is_before(happening->position, stepper->until) ||
        !context_matches(&stepper->request->filter, stacks_context(stacks)) ||
        (stepper->frame &&
         !(stacks->stack && activation_is(stepper->frame, happening->task, happening->level,
                                          stack_top(stacks->stack)))))
        return;
    SourcePlace place = stepper->goes_by_line
                            ? stepper_place(stepper, happening->address, stacks_context(stacks))
                            : (SourcePlace){0};

    /* A compiler gives line 0 to code that belongs to none. */
    if ((place.file && !place.line) || is_same_line(&place, &stepper->stint.place))
        return;
    stepper->stint = (Stint){true, happening->position, place, stepper->stint.found || !place.file};
    stepper->has_arrived = !stepper->request->backwards;
}

/* The callee or interrupt that keeps the frame from running, or for a step out the frame itself. */
static void note_cover(Stepper *stepper, const Stacks *stacks)
{
    unsigned depth;
    const Task *task = stepper->frame ? activation_find(stacks, stepper->frame, &depth) : NULL;
    stepper->has_cover = false;
    if (!task)
        return;
    unsigned level = stepper->frame->level;
    if (stepper->stops_nowhere)
        stepper->cover = *stepper->frame;
    else if (depth + 1 < task->levels[level]->depth)
        stepper->cover = activation_of(task, level, depth + 1);
    else if (level + 1 < task->count)
        stepper->cover = activation_of(task, level + 1, 0);
    else
        return;
    stepper->has_cover = true;
}

static bool take_happening(void *context, const Happening *happening)
{
    Stepper *stepper = context;
    bool backwards = stepper->request->backwards;
    if (happening->kind == HAPPENED_ADDRESS) {
        stepper->instructions++;
        take_instruction(stepper, happening);
    } else if (happening->kind == HAPPENED_ENTER && stepper->stops_at_entries) {
        if (happening->address && !(happening->frame->flags & FRAME_UNSEEN))
            take_instruction(stepper, happening);
    } else if (happening->kind == HAPPENED_LEAVE && stepper->frame && !backwards) {
        stepper->has_left =
            !is_before(happening->position, stepper->from) &&
            activation_is(stepper->frame, happening->task, happening->level, happening->frame);
        if (stepper->has_left)
            stepper->from = happening->position;
    } else if (happening->kind == (backwards ? HAPPENED_BEGIN : HAPPENED_END)) {
        note_cover(stepper, happening->stacks);
    }
    return !stepper->has_arrived && !stepper->has_left && stepper->instructions < INSTRUCTION_LIMIT;
}

/* The run-up is a course of its own, so that none of its instructions is watched. */
static GBytes *state_at(const Stepper *stepper, uint64_t offset, GError **error)
{
    if (!stepper->frame && !stepper->stops_at_entries)
        return g_bytes_new(NULL, 0);
    GBytes *state = NULL;
    Course course = {{stepper->request->stream, offset, offset}, .end_state = &state};
    if (!analysis_follow(stepper->analysis, &course, error))
        g_clear_pointer(&state, g_bytes_unref);
    return state;
}

static bool scan(Stepper *stepper, Stretch window, GBytes *state, GBytes **end_state,
                 GError **error)
{
    stepper->bytes += window.to - window.from;
    return analysis_follow(stepper->analysis,
                           &(Course){window, take_happening, stepper,
                                     .addresses = stepper->addresses, .state = state,
                                     .end_state = end_state},
                           error);
}

static bool must_stop(Stepper *stepper, bool is_at_end)
{
    bool is_spent = stepper->bytes >= BYTE_LIMIT || stepper->instructions >= INSTRUCTION_LIMIT;
    stepper->stopped = is_spent ? "limit" : is_at_end ? "end" : NULL;
    return stepper->stopped;
}

static bool check_cover(void *context, const Happening *happening)
{
    Stepper *stepper = context;
    stepper->has_cover = activation_find(happening->stacks, &stepper->cover, &(unsigned){0});
    return false;
}

/* The start of the last part at which the index has the cover on a stack, or else the offset. */
static uint64_t skip_cover(Stepper *stepper, uint64_t offset)
{
    const StreamInfo *stream = stepper->request->stream;
    uint64_t covered = offset / PART_SIZE;
    for (uint64_t open = stream->end / PART_SIZE + 1; covered + 1 < open;) {
        uint64_t part = covered + (open - covered) / 2;
        uint64_t at = part * PART_SIZE;
        g_autoptr(GBytes) state =
            index_checkpoint(stepper->analysis, stream, &at, at, &(uint64_t){0});
        stepper->has_cover = false;
        if (state)
            analysis_follow(stepper->analysis,
                            &(Course){{stream, at, at}, check_cover, stepper, .state = state},
                            NULL);
        *(stepper->has_cover ? &covered : &open) = part;
    }
    return MAX(offset, covered * PART_SIZE);
}

bool stepper_go_forwards(Stepper *stepper, GError **error)
{
    Trace *trace = stepper->analysis->timeline.trace;
    const StreamInfo *stream = stepper->request->stream;
    g_autoptr(GBytes) state = NULL;
    uint64_t at = stepper->from.offset;
    for (uint64_t size = FIRST_WINDOW; !must_stop(stepper, at >= stream->end);
         size = MIN(size * WINDOW_GROWTH, PART_SIZE)) {
        g_autoptr(GBytes) start = state ? g_steal_pointer(&state) : state_at(stepper, at, error);
        if (!start || !(stepper->setup = trace_setup(trace, stream, at, error)))
            return false;
        Stretch window = {stream, at, MIN(at + size, MIN(stepper->setup->end, stream->end))};
        if (!scan(stepper, window, start, &state, error))
            return false;
        if (stepper->has_arrived || stepper->has_left)
            break;
        bool is_long = stepper->has_cover && size >= PART_SIZE / WINDOW_GROWTH / WINDOW_GROWTH;
        at = is_long ? skip_cover(stepper, window.to) : window.to;
        if (at > window.to)
            g_clear_pointer(&state, g_bytes_unref);
    }
    return true;
}

bool stepper_go_backwards(Stepper *stepper, GError **error)
{
    Trace *trace = stepper->analysis->timeline.trace;
    const StreamInfo *stream = stepper->request->stream;
    uint64_t floor = MAX(stepper->from.offset, stream->begin);
    uint64_t at = MIN(stepper->until.offset + 1, stream->end);
    Stint best = {0};
    stepper->has_arrived = false;
    for (uint64_t size = FIRST_WINDOW; !best.is_whole && !must_stop(stepper, at <= floor);
         size = MIN(size * WINDOW_GROWTH, PART_SIZE)) {
        if (!(stepper->setup = trace_setup(trace, stream, at - 1, error)))
            return false;
        Stretch window = {stream, at - MIN(size, at - MAX(floor, stepper->setup->begin)), at};
        g_autoptr(GBytes) state = state_at(stepper, window.from, error);
        stepper->stint = (Stint){0};
        if (!state || !scan(stepper, window, state, NULL, error))
            return false;
        if (!stepper->stint.found || stepper->instructions >= INSTRUCTION_LIMIT)
            stepper->stint = best;
        else if (best.found && !is_same_line(&best.place, &stepper->stint.place))
            best.is_whole = true;
        else
            best = stepper->stint;
        at = stepper->has_cover ? MIN(window.from, stepper->cover.entered.offset + 1) : window.from;
    }
    stepper->stint = best;
    stepper->has_arrived = best.found;
    return true;
}
