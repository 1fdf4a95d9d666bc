/*
 * A step follows the stream in windows that grow, and hears of each instruction that may be its
 * stop. The stacks at a window's edge tell where a long call began or ended, so it is not decoded.
 */
#include "analysis/listing/step.h"

#include "analysis/filter.h"
#include "analysis/index/index.h"
#include "analysis/stacks/stacks.h"

enum {
    FIRST_WINDOW = 256,
    WINDOW_GROWTH = 8,
    BYTE_LIMIT = 3 * PART_SIZE,
    INSTRUCTION_LIMIT = 1 << 20,
    LINES_CACHED = 256,
};

/* A frame, by what tells it from all others. */
typedef struct Activation {
    FunctionId task;
    unsigned level;
    FunctionId function;
    Position entered;
    bool is_seen; /* its call is in the trace */
} Activation;

/* Where a step starts. */
typedef struct Footing {
    bool found;
    Position position;
    uint64_t address;
    Context context;
    bool has_frame;
    Activation frame;
    bool has_caller;
    Activation caller;
} Footing;

/* Instructions of one line that ran one after the other, but for those that do not count. */
typedef struct Stint {
    bool found;
    Position start;
    SourcePlace place;
    bool is_whole; /* another line was seen before it */
} Stint;

typedef struct CachedLine {
    uint64_t address;
    const Setup *setup;
    Context context;
    SourcePlace place;
} CachedLine;

typedef struct Stepper {
    Analysis *analysis;
    const StepRequest *request;
    Footing footing;
    bool goes_by_line;
    bool stops_at_entries;
    bool stops_nowhere;
    const Activation *frame; /* only its own instructions count, while it lasts; may be NULL */
    GArray *addresses;
    Position from; /* what counts lies from here on, and before the next */
    Position until;

    const Setup *setup;
    Stint stint; /* forwards the one to leave, and then the stop; backwards a window's last */
    bool has_arrived;
    bool has_left;       /* the frame has ended, at "from" */
    bool has_cover;      /* at the window's edge that the step goes on from */
    Activation cover;    /* nothing counts while it lasts */
    const char *stopped; /* why there is no stop */
    uint64_t bytes;
    uint64_t instructions;
    CachedLine lines[LINES_CACHED];
} Stepper;

bool step_kind_parse(const char *what, const char *text, StepKind *kind, GError **error)
{
    static const char *const names[] = {"instruction", "line", "over", "into", "out"};
    for (*kind = 0; *kind < STEP_KIND_COUNT; ++*kind)
        if (g_ascii_strcasecmp(text, names[*kind]) == 0)
            return true;
    return error_usage(error, "%s '%s': not a step; use instruction, line, over, into or out", what,
                       text);
}

static bool is_before(Position a, Position b)
{
    return position_compare(a, b) < 0;
}

static Activation activation_of(const Task *task, unsigned level, unsigned depth)
{
    const Frame *frame = &task->levels[level]->frames[depth];
    return (Activation){task_id(task), level, frame->function, frame_position(frame),
                        !(frame->flags & FRAME_UNSEEN)};
}

/* A longer run-up may see the start of a frame that a shorter one inferred. */
static bool is_frame_of(const Activation *wanted, FunctionId task, unsigned level,
                        const Frame *frame)
{
    int order = position_compare(frame_position(frame), wanted->entered);
    return task == wanted->task && level == wanted->level && frame->function == wanted->function &&
           (wanted->is_seen ? order == 0 : order <= 0);
}

/* Finds it in any task, running or not. */
static const Task *find_activation(const Stacks *stacks, const Activation *wanted, unsigned *depth)
{
    for (unsigned i = 0; i <= stacks->waiting->len; i++) {
        const Task *task = i ? &g_array_index(stacks->waiting, Task, i - 1) : &stacks->task;
        const Stack *stack = wanted->level < task->count ? task->levels[wanted->level] : NULL;
        for (*depth = stack ? stack->depth : 0; (*depth)-- > 0;)
            if (is_frame_of(wanted, task_id(task), wanted->level, &stack->frames[*depth]))
                return task;
    }
    return NULL;
}

static bool take_footing(void *context, const Happening *happening)
{
    Footing *footing = context;
    if (happening->kind != HAPPENED_PROBE)
        return true;
    const Task *task = &happening->stacks->task;
    unsigned level = task->count - 1;
    unsigned depth = task->count ? task->levels[level]->depth : 0;
    *footing = (Footing){true, happening->position, happening->address,
                         *stacks_context(happening->stacks), .has_frame = depth > 1};
    if (footing->has_frame) {
        footing->frame = activation_of(task, level, depth - 1);
        footing->caller = activation_of(task, level, depth - 2);
        footing->has_caller = depth > 2;
    }
    return false;
}

static SourcePlace place_of(Stepper *stepper, uint64_t address, const Context *context)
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
         !(stacks->stack && is_frame_of(stepper->frame, happening->task, happening->level,
                                        stack_top(stacks->stack)))))
        return;
    SourcePlace place = stepper->goes_by_line
                            ? place_of(stepper, happening->address, stacks_context(stacks))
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
    const Task *task = stepper->frame ? find_activation(stacks, stepper->frame, &depth) : NULL;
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
            is_frame_of(stepper->frame, happening->task, happening->level, happening->frame);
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
    stepper->has_cover = find_activation(happening->stacks, &stepper->cover, &(unsigned){0});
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

static bool go_forwards(Stepper *stepper, GError **error)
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

static bool go_backwards(Stepper *stepper, GError **error)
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

static bool go_on(Stepper *stepper, GError **error)
{
    return (stepper->request->backwards ? go_backwards : go_forwards)(stepper, error);
}

static void watch(Stepper *stepper, AddressRange range)
{
    g_array_set_size(stepper->addresses, 0);
    g_array_append_val(stepper->addresses, range);
}

/* To the nearest instruction on the way, of the frame if there is one. */
static bool go_to_neighbour(Stepper *stepper, const Activation *frame, GError **error)
{
    stepper->frame = frame;
    stepper->goes_by_line = stepper->stops_nowhere = stepper->has_left = false;
    stepper->stint = (Stint){0};
    stepper->bytes = 0;
    watch(stepper, (AddressRange){0, UINT64_MAX});
    return go_on(stepper, error);
}

static bool go_back_out(Stepper *stepper, const Footing *footing, GError **error)
{
    stepper->from =
        footing->has_caller && footing->caller.is_seen ? footing->caller.entered : (Position){0};
    stepper->until = footing->frame.entered;
    stepper->stopped = "unseen";
    return !footing->frame.is_seen ||
           go_to_neighbour(stepper, footing->has_caller ? &footing->caller : NULL, error);
}

static bool go_within_frame(Stepper *stepper, const Footing *footing, GError **error)
{
    CodeFunction function;
    stepper->frame = &footing->frame;
    if (!stepper->stops_nowhere &&
        code_map_function(stepper->setup->code, &footing->context, footing->address, &function))
        watch(stepper, (AddressRange){function.address, function.address + function.size});
    if (!stepper->request->backwards)
        return go_forwards(stepper, error) &&
               (!stepper->has_left || go_to_neighbour(stepper, NULL, error));
    stepper->from = footing->frame.entered;
    if (!stepper->stops_nowhere && !go_backwards(stepper, error))
        return false;
    return stepper->has_arrived || !g_strcmp0(stepper->stopped, "limit") ||
           go_back_out(stepper, footing, error);
}

/* At the first instruction from the position on, if one is near. */
static bool find_footing(const Stepper *stepper, Position position, bool needs_frame,
                         Footing *footing, GError **error)
{
    const uint64_t reach = 64 << 10;
    *footing = (Footing){.position = position};
    g_autoptr(GBytes) no_stacks = needs_frame ? NULL : g_bytes_new(NULL, 0);
    Stretch start = {stepper->request->stream, position.offset, position.offset + reach};
    return analysis_follow(
        stepper->analysis,
        &(Course){start, take_footing, footing, .probe = &position, .state = no_stacks}, error);
}

static Position just_after(Position position)
{
    return (Position){position.offset, position.instruction + 1};
}

/* A handler is entered at its exception, which lies between two instructions. */
static bool go_into(Stepper *stepper, GError **error)
{
    if (stepper->request->backwards) {
        if (!go_to_neighbour(stepper, NULL, error))
            return false;
        if (stepper->has_arrived)
            stepper->until = just_after(stepper->stint.start);
    }
    g_array_set_size(stepper->addresses, 0);
    stepper->stops_at_entries = true;
    Footing entry;
    if (!go_on(stepper, error) ||
        !find_footing(stepper, stepper->stint.start, false, &entry, error))
        return false;
    stepper->stint.start = entry.position;
    return true;
}

static bool check_stream(const Stepper *stepper, GError **error)
{
    const StepRequest *request = stepper->request;
    const Setup *setup = trace_setup(stepper->analysis->timeline.trace, request->stream,
                                     request->from.offset, error);
    g_autofree char *name = stream_name(request->stream);
    return setup &&
           (setup_traces_instructions(setup) ||
            error_usage(error, "%s: it traces no instructions; step in an ETM's or PTM's stream",
                        name));
}

static bool go(Stepper *stepper, GError **error)
{
    const StepRequest *request = stepper->request;
    bool needs_frame = request->kind == STEP_OVER || request->kind == STEP_OUT;
    Footing *footing = &stepper->footing;
    if (!check_stream(stepper, error) ||
        !find_footing(stepper, request->from, needs_frame, footing, error) ||
        !(stepper->setup = trace_setup(stepper->analysis->timeline.trace, request->stream,
                                       footing->position.offset, error)))
        return false;
    if (request->backwards)
        stepper->until = footing->position;
    else
        stepper->from = just_after(footing->position);
    if (footing->found && stepper->goes_by_line && !request->backwards)
        stepper->stint.place = place_of(stepper, footing->address, &footing->context);
    if (!stepper->stops_nowhere)
        watch(stepper, (AddressRange){0, UINT64_MAX});
    if (!needs_frame)
        return (request->kind == STEP_INTO ? go_into : go_on)(stepper, error);
    stepper->stopped = footing->found ? "unseen" : "end";
    return !footing->has_frame || go_within_frame(stepper, footing, error);
}

json_t *step_json(Analysis *analysis, const StepRequest *request, GError **error)
{
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(AddressRange));
    Stepper stepper = {analysis,
                       request,
                       .goes_by_line = request->kind == STEP_LINE || request->kind == STEP_OVER,
                       .stops_nowhere = request->kind == STEP_OUT,
                       .addresses = addresses,
                       .until = {UINT64_MAX, 0}};
    if (!go(&stepper, error))
        return NULL;
    return stepper.has_arrived
               ? json_pack("{s:s}", "position", position_text(stepper.stint.start).text)
               : json_pack("{s:s}", "stopped", stepper.stopped);
}
