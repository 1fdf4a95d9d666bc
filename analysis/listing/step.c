/* What each kind of step asks of a stepper. */
#include "analysis/listing/step.h"

#include "analysis/listing/stepper.h"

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

bool step_kind_parse(const char *what, const char *text, StepKind *kind, GError **error)
{
    static const char *const names[] = {"instruction", "line", "over", "into", "out"};
    for (*kind = 0; *kind < STEP_KIND_COUNT; ++*kind)
        if (g_ascii_strcasecmp(text, names[*kind]) == 0)
            return true;
    return error_usage(error, "%s '%s': not a step; use instruction, line, over, into or out", what,
                       text);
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

static bool go_on(Stepper *stepper, GError **error)
{
    return (stepper->request->backwards ? stepper_go_backwards : stepper_go_forwards)(stepper,
                                                                                      error);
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
        return stepper_go_forwards(stepper, error) &&
               (!stepper->has_left || go_to_neighbour(stepper, NULL, error));
    stepper->from = footing->frame.entered;
    if (!stepper->stops_nowhere && !stepper_go_backwards(stepper, error))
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

static bool go(Stepper *stepper, Footing *footing, GError **error)
{
    const StepRequest *request = stepper->request;
    bool needs_frame = request->kind == STEP_OVER || request->kind == STEP_OUT;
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
        stepper->stint.place = stepper_place(stepper, footing->address, &footing->context);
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
    Footing footing;
    if (!go(&stepper, &footing, error))
        return NULL;
    return stepper.has_arrived
               ? json_pack("{s:s}", "position", position_text(stepper.stint.start).text)
               : json_pack("{s:s}", "stopped", stepper.stopped);
}
