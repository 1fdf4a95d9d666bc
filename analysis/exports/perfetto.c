/* A timeline for Perfetto: a group of tracks for each stream. */
#include "analysis/exports/exports.h"
#include "analysis/exports/perfetto_sequence.h"
#include "analysis/exports/slices.h"
#include "analysis/exports/spool.h"
#include "analysis/formats/event_text.h"
#include "analysis/stacks/turn.h"
#include "base/log.h"

/* The tracks that a stream has one of. Those of tasks follow, each with its interrupts. */
enum {
    RANK_EVENTS,
    RANK_CONSOLE,
    RANK_RUNNING,
    RANK_LEVELS,
    RANK_TASKS = RANK_LEVELS + NESTING_LIMIT,
};

typedef struct Drawing {
    Analysis *analysis;
    Spool *spool;
    Sequence *sequence;
    uint64_t group;
    GHashTable *tracks; /* by rank */
    FunctionId running; /* the task whose turn is an open slice */
    int64_t latest;
} Drawing;

static char *track_name(unsigned rank, const char *task)
{
    static const char *const names[] = {"gaps and faults", "console", "running task"};
    if (rank < RANK_LEVELS)
        return g_strdup(names[rank]);
    if (rank < RANK_TASKS)
        return g_strdup_printf("interrupt level %u", rank - RANK_LEVELS);
    unsigned level = (rank - RANK_TASKS) % NESTING_LIMIT;
    return level ? g_strdup_printf("%s: interrupt level %u", task, level) : g_strdup(task);
}

/* It is declared on first use, when a task's track needs the task's name. */
static uint64_t track_at(Drawing *drawing, unsigned rank, const char *task)
{
    uint64_t track = GPOINTER_TO_SIZE(g_hash_table_lookup(drawing->tracks, GUINT_TO_POINTER(rank)));
    if (!track) {
        g_autofree char *name = track_name(rank, task);
        track = sequence_add_track(drawing->sequence, drawing->group, name, rank);
        g_hash_table_insert(drawing->tracks, GUINT_TO_POINTER(rank), GSIZE_TO_POINTER(track));
    }
    return track;
}

static void add_event(Drawing *drawing, TrackEventType type, unsigned rank, int64_t time)
{
    /* Perfetto sorts by time, so slices would not nest across a clock that steps back. */
    if (rank != RANK_CONSOLE)
        time = drawing->latest = MAX(drawing->latest, time);
    sequence_add_event(drawing->sequence, type, track_at(drawing, rank, ""), MAX(time, 0));
}

static void note_estimate(Sequence *sequence, const char *name, Instant instant)
{
    if (!instant_is_bounded(instant))
        sequence_text_argument(sequence, name, "unknown");
    else if (instant.earlier || instant.later)
        sequence_number_argument(sequence, name, MAX(instant.earlier, instant.later));
}

static void add_instant(Drawing *drawing, unsigned rank, const char *text,
                        const Happening *happening)
{
    sequence_name_once(drawing->sequence, text);
    sequence_text_argument(drawing->sequence, "position", position_text(happening->position).text);
    note_estimate(drawing->sequence, "estimated_within", happening->instant);
    add_event(drawing, TRACK_INSTANT, rank, happening->instant.time);
}

static void show_running(Drawing *drawing, FunctionId task, const Happening *happening)
{
    if (task == drawing->running)
        return;
    if (drawing->running)
        add_event(drawing, TRACK_SLICE_END, RANK_RUNNING, happening->instant.time);
    drawing->running = task && !task_is_unknown(drawing->analysis, task) ? task : NO_FUNCTION;
    if (!drawing->running)
        return;
    sequence_name(drawing->sequence, functions_label(drawing->analysis->functions, task));
    add_event(drawing, TRACK_SLICE_BEGIN, RANK_RUNNING, happening->instant.time);
}

/* Only a task that a context ID tells can wait inside an exception, and so needs its own levels. */
static unsigned rank_of(const SliceLane *lane, const Happening *happening)
{
    return lane->level && !(stacks_context(happening->stacks)->known & CONTEXT_ID)
               ? RANK_LEVELS + lane->level
               : RANK_TASKS + lane->task_order * NESTING_LIMIT + lane->level;
}

static void begin(void *context, SliceLane *lane, Slice *slice, const Happening *happening)
{
    Drawing *drawing = context;
    Functions *functions = drawing->analysis->functions;
    const char *label = functions_label(functions, slice->function);
    show_running(drawing, lane->task, happening);
    if (lane->slices->len == 1) {
        unsigned rank = rank_of(lane, happening);
        track_at(drawing, rank, functions_label(functions, lane->task));
        lane->tag = GUINT_TO_POINTER(rank);
    }
    if (lane->slices->len == 1 && !(slice->flags & FRAME_UNSEEN) &&
        function_is_fault(functions_get(functions, slice->function))) {
        g_autofree char *text = g_strconcat("fault: ", label, NULL);
        add_instant(drawing, RANK_EVENTS, text, happening);
    }
    g_autofree char *marked =
        slice->flags & FRAME_INFERRED ? g_strconcat(label, " (inferred)", NULL) : NULL;
    sequence_name(drawing->sequence, marked ? marked : label);
    sequence_text_argument(drawing->sequence, "position", position_text(slice->position).text);
    note_estimate(drawing->sequence, "start_estimated_within", slice->begun);
    add_event(drawing, TRACK_SLICE_BEGIN, GPOINTER_TO_UINT(lane->tag), slice->begun.time);
}

static void end(void *context, SliceLane *lane, Slice *slice, const Happening *happening)
{
    Drawing *drawing = context;
    if (slice->flags) {
        g_autoptr(GString) marks = g_string_new(NULL);
        slice_describe_flags(slice, marks);
        if (marks->len)
            sequence_text_argument(drawing->sequence, "marks", marks->str);
    }
    if (slice->instructions)
        sequence_number_argument(drawing->sequence, "instructions", slice->instructions);
    note_estimate(drawing->sequence, "end_estimated_within", happening->instant);
    add_event(drawing, TRACK_SLICE_END, GPOINTER_TO_UINT(lane->tag), happening->instant.time);
}

static bool add_instants(void *context, const Happening *happening)
{
    Drawing *drawing = context;
    if (happening->kind == HAPPENED_GAP ||
        (happening->kind == HAPPENED_EVENT && happening->event->type == EVENT_TRIGGER)) {
        g_autofree char *text = event_text(happening->event);
        add_instant(drawing, RANK_EVENTS, text, happening);
    } else if (happening->kind == HAPPENED_LINE) {
        sequence_number_argument(drawing->sequence, "port", happening->event->stimulus.port);
        add_instant(drawing, RANK_CONSOLE, happening->text, happening);
    }
    return spool_flow(drawing->spool);
}

static bool add_instants_and_tasks(void *drawing, const Happening *happening)
{
    if (happening->kind == HAPPENED_SWITCH)
        show_running(drawing, happening->task, happening);
    else if (happening->kind == HAPPENED_END ||
             (happening->kind == HAPPENED_GAP && event_loses_trace(happening->event)))
        show_running(drawing, NO_FUNCTION, happening);
    return add_instants(drawing, happening);
}

/* Perfetto knows only nanoseconds, so the name says what they stand for. */
static char *group_name(const StreamInfo *stream, const Axis *axis, bool has_neighbours)
{
    g_autofree char *plain = stream_name(stream);
    GString *name = g_string_new(plain);
    if (axis->clock.unit != UNIT_NANOSECONDS)
        g_string_append_printf(name, ", with %s shown as ns", time_unit_name(axis->clock.unit));
    if (has_neighbours && axis->placed_by == CLOCK_NONE)
        g_string_append(name, ", not aligned with the others");
    return g_string_free(name, false);
}

/* Once for each unit, and before the progress is shown. */
static bool tell_of_units(Analysis *analysis, const GArray *scope, GError **error)
{
    unsigned told = 1 << UNIT_NANOSECONDS;
    for (unsigned i = 0; i < scope->len; i++) {
        const Axis *axis = analysis_axis(analysis, g_array_index(scope, Stretch, i).stream, error);
        if (!axis)
            return false;
        TimeUnit unit = axis->clock.unit;
        if (!(told & 1 << unit))
            log_notice("%s: %s are shown as nanoseconds; for real times %s",
                       analysis->timeline.trace->name, time_unit_name(unit),
                       unit == UNIT_CYCLES  ? "give --cpu-hz"
                       : unit == UNIT_TICKS ? "give --timestamp-hz"
                                            : "trace with timestamps or cycle counts");
        told |= 1 << unit;
    }
    return true;
}

static bool is_in(const GArray *scope, const StreamInfo *stream)
{
    for (unsigned i = 0; i < scope->len; i++)
        if (g_array_index(scope, Stretch, i).stream == stream)
            return true;
    return false;
}

bool export_perfetto(Analysis *analysis, GArray *scope, const Output *output, GError **error)
{
    g_autoptr(GArray) with_slices = g_array_copy(scope);
    scope_prefer_instructions(analysis, with_slices);
    if (!slices_prepare(analysis, scope, error) || !tell_of_units(analysis, scope, error))
        return false;
    g_auto(Spool) spool = spool_start(output);
    for (unsigned i = 0; i < scope->len && !spool.error; i++) {
        const Stretch *stretch = &g_array_index(scope, Stretch, i);
        const Axis *axis = analysis_axis(analysis, stretch->stream, error);
        if (!axis)
            return false;
        g_auto(Sequence) sequence = sequence_start(spool.bytes, i + 1);
        g_autofree char *name = group_name(stretch->stream, axis, scope->len > 1);
        g_autoptr(GHashTable) tracks = g_hash_table_new(NULL, NULL);
        Drawing drawing = {analysis, &spool, &sequence, sequence_add_track(&sequence, 0, name, 0),
                           .tracks = tracks};
        SliceListener all = {begin, end, add_instants_and_tasks, .context = &drawing};
        SliceListener instants = {.after = add_instants, .context = &drawing};
        if (!slices_follow(analysis, stretch,
                           is_in(with_slices, stretch->stream) ? &all : &instants, error))
            return false;
    }
    return spool_finish(&spool, error);
}
