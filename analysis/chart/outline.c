#include "analysis/chart/outline.h"

#include "analysis/index/index.h"

enum {
    CELL_PIXELS = 6, /* a node with a wider cell in view gives way to those below it */
    NODE_LIMIT = 256,

    /* Of trace that is not indexed. The first holds the unfinished end of a recording. */
    PIECE_LIMIT = 2 * PART_SIZE + LOOK_AHEAD,
    DECODING_LIMIT = 3 * PART_SIZE,
    TASTE_SIZE = 1 << 20,
};

typedef struct Gathering {
    Visitor visitor;
    Analysis *analysis;
    Outline *outline;
    Viewport view;
    bool by_offset;
    unsigned nodes;
    uint64_t decoded;
    int64_t known_until;
    double time_per_byte; /* of the last cells that had any */
} Gathering;

static int64_t cell_end(const Sketch *sketch, unsigned number)
{
    return number + 1 < sketch->cells->len ? sketch_cell(sketch, number + 1)->time : sketch->end;
}

static void add_cell(Gathering *gathering, const Cell *cell, Blank blank)
{
    Outline *outline = gathering->outline;
    g_array_append_vals(outline->sketch->cells, cell, 1);
    g_byte_array_append(outline->blanks, &(uint8_t){blank}, 1);
    sketch_cell(outline->sketch, outline->blanks->len - 1)->time =
        MAX(cell->time, gathering->known_until);
}

static void add_blank(Gathering *gathering, const Stretch *stretch, Blank blank)
{
    Outline *outline = gathering->outline;
    if (!outline->blanks->len || outline->blanks->data[outline->blanks->len - 1] != blank)
        add_cell(gathering,
                 &(Cell){.offset = stretch->from,
                         .time = gathering->by_offset ? (int64_t)stretch->from : 0},
                 blank);
    outline->sketch->end +=
        (int64_t)MIN(gathering->time_per_byte * (double)(stretch->to - stretch->from), 0x1p55);
    outline->end = stretch->to;
}

static void time_by_offset(Sketch *sketch, const Stretch *stretch)
{
    for (unsigned i = 0; i < sketch->cells->len; i++)
        sketch_cell(sketch, i)->time = (int64_t)sketch_cell(sketch, i)->offset;
    sketch->end = (int64_t)stretch->to;
}

static void add_sketch(Gathering *gathering, const Sketch *sketch, const Stretch *stretch)
{
    /* It was indexed ahead of its turn, and its times start again. */
    if (sketch->end < gathering->known_until) {
        add_blank(gathering, stretch, BLANK_UNINDEXED);
        return;
    }
    for (unsigned i = 0; i < sketch->cells->len; i++)
        add_cell(gathering, sketch_cell(sketch, i), BLANK_NONE);
    gathering->known_until = gathering->outline->sketch->end = sketch->end;
    gathering->outline->end = stretch->to;
    if (sketch->cells->len)
        gathering->time_per_byte = (double)(sketch->end - sketch_cell(sketch, 0)->time) /
                                   (double)(stretch->to - stretch->from);
}

static bool is_too_coarse(const Gathering *gathering, const Sketch *sketch)
{
    Viewport view = gathering->view;
    double widest = ((double)view.until - (double)view.since) * CELL_PIXELS / view.width;
    for (unsigned i = 0; i < sketch->cells->len; i++) {
        int64_t start = sketch_cell(sketch, i)->time;
        int64_t end = cell_end(sketch, i);
        if (start <= view.until && end >= view.since && (double)(end - start) > widest)
            return true;
    }
    return false;
}

static VisitResult take_node(Visitor *visitor, const Node *node, G_GNUC_UNUSED bool is_whole)
{
    Gathering *gathering = (Gathering *)visitor;
    g_autoptr(Sketch) sketch = sketch_new();
    if (!index_read_sketch(gathering->analysis, node, sketch))
        return VISIT_MISSING;
    if (gathering->by_offset)
        time_by_offset(sketch, &node->stretch);
    if (++gathering->nodes < NODE_LIMIT && node->level && is_too_coarse(gathering, sketch))
        return VISIT_INSIDE;
    add_sketch(gathering, sketch, &node->stretch);
    visitor->done = gathering->known_until > gathering->view.until;
    return VISIT_DONE;
}

static bool decode(Gathering *gathering, const Stretch *stretch, GError **error)
{
    void *key = GSIZE_TO_POINTER(stretch->from);
    Sketch *sketch = g_hash_table_lookup(gathering->outline->decoded, key);
    if (!sketch) {
        g_autoptr(Summary) summary = summary_new(SUMMARY_SKETCH);
        if (!analysis_follow(gathering->analysis, &(Course){*stretch, .summary = summary}, error))
            return false;
        sketch = g_steal_pointer(&summary->sketch);
        g_hash_table_insert(gathering->outline->decoded, key, sketch);
    }
    if (gathering->by_offset)
        time_by_offset(sketch, stretch);
    gathering->decoded += stretch->to - stretch->from;
    add_sketch(gathering, sketch, stretch);
    return true;
}

static bool take_piece(Visitor *visitor, const Stretch *piece, bool is_hole, GError **error)
{
    Gathering *gathering = (Gathering *)visitor;
    uint64_t size = piece->to - piece->from;
    bool is_end = piece->to == piece->stream->end;
    Stretch decoded = *piece;
    if (is_hole || size > PIECE_LIMIT || (!is_end && gathering->decoded + size > DECODING_LIMIT))
        decoded.to =
            piece->from + (is_hole || gathering->time_per_byte ? 0 : MIN(size, TASTE_SIZE));
    if (decoded.from < decoded.to && !decode(gathering, &decoded, error))
        return false;
    if (decoded.to < piece->to)
        add_blank(gathering, &(Stretch){piece->stream, decoded.to, piece->to},
                  is_hole ? BLANK_DELETED : BLANK_UNINDEXED);
    visitor->done = gathering->known_until > gathering->view.until;
    return true;
}

bool outline_gather(Outline *outline, Analysis *analysis, const StreamInfo *stream, Viewport view,
                    bool by_offset, GError **error)
{
    GHashTable *decoded =
        outline->decoded ? g_steal_pointer(&outline->decoded)
                         : g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)sketch_free);
    outline_clear(outline);
    *outline = (Outline){decoded, sketch_new(), g_byte_array_new(), stream->begin};
    Gathering gathering = {
        {take_node, take_piece, false, false}, analysis, outline, view, .by_offset = by_offset};
    return index_visit(analysis, &(Stretch){stream, stream->begin, stream->end}, &gathering.visitor,
                       error);
}

void outline_clear(Outline *outline)
{
    g_clear_pointer(&outline->decoded, g_hash_table_unref);
    g_clear_pointer(&outline->sketch, sketch_free);
    g_clear_pointer(&outline->blanks, g_byte_array_unref);
}

bool outline_locate(const Outline *outline, Viewport view, Stretch *stretch)
{
    const Sketch *sketch = outline->sketch;
    unsigned at = 0;
    while (at < sketch->cells->len && cell_end(sketch, at) < view.since)
        at++;
    stretch->from = at < sketch->cells->len ? sketch_cell(sketch, at)->offset : outline->end;
    bool is_placed = true;
    for (; at < sketch->cells->len && sketch_cell(sketch, at)->time <= view.until; at++)
        is_placed &= outline->blanks->data[at] == BLANK_NONE;
    stretch->to = at < sketch->cells->len ? sketch_cell(sketch, at)->offset : outline->end;
    return is_placed;
}

static void draw_signs(const Cell *cell, Box box, Picture *picture)
{
    static const struct {
        Track track;
        const char *text;
    } looks[SIGN_COUNT] = {
        [SIGN_LOSS] = {TRACK_LOSSES, ""},    [SIGN_UNFOLLOWED] = {TRACK_UNFOLLOWED, ""},
        [SIGN_FAULT] = {TRACK_FAULTS, NULL}, [SIGN_INTERRUPT] = {TRACK_INTERRUPTS, NULL},
        [SIGN_LINE] = {TRACK_LINES, ""},
    };
    for (Sign sign = 0; sign < SIGN_COUNT; sign++) {
        box.count = cell->signs[sign];
        box.function = sign == SIGN_FAULT || !cell->slowest ? cell->fault : cell->slowest;
        box.text = looks[sign].text || box.function ? looks[sign].text : "";
        if (box.count)
            picture_add_box(picture, looks[sign].track, 0, box);
    }
    for (unsigned i = 0; i < cell->series_count; i++)
        picture_add_values(picture, box.start, box.end, cell->series[i]);
    if (cell->slowest)
        picture_add_duration(picture, (Box){box.start, box.end, NULL, 1, cell->slowest, box.flags,
                                            box.position, cell->slowest_duration});
}

/* A frame's box goes on for as long as the cells agree on it and on all below it. */
static void draw_stack(Box *open, unsigned *depth, const Cell *cell, Box box, Track frames,
                       Picture *picture)
{
    unsigned shared = 0;
    while (shared < MIN(*depth, cell->depth) && open[shared].function == cell->stack[shared])
        open[shared++].end = box.end;
    for (unsigned i = shared; i < *depth; i++)
        picture_add_box(picture, i ? frames : TRACK_TASKS, i ? i - 1 : 0, open[i]);
    for (*depth = shared; *depth < cell->depth; ++*depth) {
        box.function = cell->stack[*depth];
        open[*depth] = box;
    }
}

void outline_draw(const Outline *outline, Track frames, Picture *picture)
{
    const Sketch *sketch = outline->sketch;
    Box open[SKETCH_DEPTH];
    unsigned depth = 0;
    for (unsigned i = 0; i < sketch->cells->len; i++) {
        const Cell *cell = sketch_cell(sketch, i);
        Box box = {cell->time,  cell_end(sketch, i), NULL,       1, NO_FUNCTION,
                   BOX_SAMPLED, {cell->offset, 0},   NO_DURATION};
        picture_add_place(picture, cell->time, cell->offset);
        draw_stack(open, &depth, cell, box, frames, picture);
        draw_signs(cell, box, picture);
        box.text = outline->blanks->data[i] == BLANK_DELETED ? "deleted" : "not indexed";
        if (outline->blanks->data[i] != BLANK_NONE)
            picture_add_box(picture, TRACK_BLANKS, 0, box);
    }
    draw_stack(open, &depth, &(Cell){0}, (Box){0}, frames, picture);
    picture_add_place(picture, sketch->end, outline->end);
}
