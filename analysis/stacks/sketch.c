#include "analysis/stacks/sketch.h"

#include "analysis/stacks/stacks.h"

Sketch *sketch_new(void)
{
    Sketch *sketch = g_new(Sketch, 1);
    *sketch = (Sketch){g_array_new(false, true, sizeof(Cell)), 0};
    return sketch;
}

void sketch_free(Sketch *sketch)
{
    g_array_unref(sketch->cells);
    g_free(sketch);
}

static bool could_be_text(uint64_t value, unsigned size)
{
    for (unsigned i = 0; i < size; i++)
        if (!g_ascii_isprint(value >> 8 * i) && !g_ascii_isspace(value >> 8 * i))
            return false;
    return true;
}

/* Words are more often small and negative than that large. Bytes and halfwords are not. */
static int64_t as_number(uint64_t value, unsigned size)
{
    return size == sizeof(int32_t) ? (int32_t)value : (int64_t)value;
}

bool values_of(const Happening *happening, Values *values)
{
    const Event *event = happening->event;
    if (happening->kind != HAPPENED_EVENT)
        return false;
    if (event->type == EVENT_DATA && event->data.known & DATA_VALUE) {
        const DataTransfer *data = &event->data;
        int64_t value = as_number(data->value, data->size);
        *values = data->known & DATA_COMPARATOR
                      ? (Values){SERIES_COMPARATOR, data->comparator, true, value, value}
                  : data->known & DATA_ADDRESS
                      ? (Values){SERIES_ADDRESS, data->address, true, value, value}
                      : (Values){SERIES_OTHER, 0, true, value, value};
        return true;
    }
    if (event->type != EVENT_STIMULUS || !event->stimulus.size)
        return false;
    unsigned port = event->stimulus.port;
    int64_t value = as_number(event->stimulus.value, event->stimulus.size);
    *values = (Values){SERIES_PORT, (uint32_t)event->stimulus.master << 16 | port,
                       !could_be_text(event->stimulus.value, event->stimulus.size), value, value};
    return event->stimulus.traits & STIMULUS_MASTER ||
           (port && port != TASK_NAME_PORT && port != TASK_SWITCH_PORT);
}

static void cell_note(Cell *cell, Values values)
{
    Values *own = cell->series;
    Values *end = own + cell->series_count;
    while (own < end && (own->kind != values.kind || own->number != values.number))
        own++;
    if (own < end) {
        own->is_numeric |= values.is_numeric;
        own->least = MIN(own->least, values.least);
        own->most = MAX(own->most, values.most);
    } else if (values.kind == SERIES_OTHER || cell->series_count < CELL_SERIES - 1) {
        cell->series[cell->series_count++] = values;
    } else {
        cell_note(cell, (Values){SERIES_OTHER, 0, values.is_numeric, values.least, values.most});
    }
}

static void note_duration(Cell *cell, FunctionId interrupt, int64_t duration)
{
    if (!interrupt || (cell->slowest && duration <= cell->slowest_duration))
        return;
    cell->slowest = interrupt;
    cell->slowest_duration = duration;
}

void cell_absorb(Cell *cell, const Cell *next)
{
    for (Sign sign = 0; sign < SIGN_COUNT; sign++)
        cell->signs[sign] += next->signs[sign];
    cell->fault = cell->fault ? cell->fault : next->fault;
    note_duration(cell, next->slowest, next->slowest_duration);

    /* Only a sleep or the like wins. Else the first is the fairer sample. */
    if (next->depth && (!cell->depth || next->quiet / 4 > cell->quiet)) {
        cell->quiet = next->quiet;
        cell->depth = next->depth;
        memcpy(cell->stack, next->stack, sizeof cell->stack);
    }
    for (unsigned i = 0; i < next->series_count; i++)
        cell_note(cell, next->series[i]);
}

static void sample_stack(Cell *cell, const Happening *happening, int64_t quiet)
{
    bool is_sample = happening->kind == HAPPENED_EVENT && happening->sampled;
    if (!stacks_levels(happening->stacks))
        return;
    StackView view = stacks_level(happening->stacks, 0);
    bool has_frames = is_sample || view.depth > 1;
    if (cell->depth && (has_frames == (cell->depth > 1) ? quiet / 4 <= cell->quiet : !has_frames))
        return;
    cell->quiet = quiet;
    cell->depth = MIN(view.depth, SKETCH_DEPTH - 1);
    for (unsigned i = 0; i < cell->depth; i++)
        cell->stack[i] = view.frames[i].function;
    if (is_sample)
        cell->stack[cell->depth++] = happening->sampled;
}

static void count_signs(Cell *cell, const Happening *happening)
{
    const Frame *frame = happening->frame;
    Values values;
    if (happening->kind == HAPPENED_GAP && happening->event->type == EVENT_GAP) {
        cell->signs[event_loses_trace(happening->event) ? SIGN_LOSS : SIGN_UNFOLLOWED]++;
    } else if (happening->kind == HAPPENED_ENTER && !(frame->flags & FRAME_UNSEEN)) {
        cell->signs[SIGN_INTERRUPT]++;
        if (function_is_fault(
                functions_get(happening->stacks->ledger.functions, frame->function))) {
            cell->signs[SIGN_FAULT]++;
            cell->fault = frame->function;
        }
    } else if (happening->kind == HAPPENED_LEAVE && frame_is_timed(frame, happening->instant)) {
        note_duration(cell, frame->function, happening->instant.time - frame->entered.time);
    } else if (happening->kind == HAPPENED_LINE) {
        cell->signs[SIGN_LINE]++;
    } else if (values_of(happening, &values)) {
        cell_note(cell, values);
    }
}

bool sketch_listen(void *context, const Happening *happening)
{
    Sketch *sketch = context;
    GArray *cells = sketch->cells;
    int64_t time = MAX(happening->instant.time, sketch->end);
    Cell *cell = cells->len ? sketch_cell(sketch, cells->len - 1) : NULL;
    if (cell && happening->kind != HAPPENED_LEAVE && happening->kind != HAPPENED_SWITCH)
        sample_stack(cell, happening, time - sketch->end);
    if (!cell || (happening->kind == HAPPENED_GLANCE &&
                  happening->position.offset / CELL_SIZE > cell->offset / CELL_SIZE)) {
        cell = sketch_cell(sketch, g_array_set_size(cells, cells->len + 1)->len - 1);
        cell->offset = happening->position.offset;
        cell->time = time;
    }
    sketch->end = time;
    count_signs(cell, happening);
    return true;
}
