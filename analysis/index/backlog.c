#include "analysis/index/backlog.h"

void backlog_clear(Backlog *backlog)
{
    g_clear_pointer(&backlog->missing, g_array_unref);
    g_clear_pointer(&backlog->streams, g_array_unref);
}

static uint64_t part_floor(uint64_t offset)
{
    return offset - offset % PART_SIZE;
}

static uint64_t part_ceiling(uint64_t offset)
{
    return part_floor(offset + PART_SIZE - 1);
}

static uint64_t final_end(const Analysis *analysis, const Stretch *stretch)
{
    uint64_t end = stretch->stream->end;
    if (node_is_final(analysis, &(Node){*stretch, 0}))
        return stretch->to;
    return MAX(stretch->from, part_floor(end - MIN(end, LOOK_AHEAD)));
}

typedef struct Survey {
    Visitor visitor;
    Analysis *analysis;
    Backlog *backlog;
} Survey;

static VisitResult count_node(Visitor *visitor, const Node *node, G_GNUC_UNUSED bool is_whole)
{
    ((Survey *)visitor)->backlog->indexed_bytes += node->stretch.to - node->stretch.from;
    return VISIT_DONE;
}

static bool note_piece(Visitor *visitor, const Stretch *piece, G_GNUC_UNUSED bool has_summary,
                       G_GNUC_UNUSED GError **error)
{
    Survey *survey = (Survey *)visitor;
    Stretch missing = {piece->stream, piece->from, final_end(survey->analysis, piece)};
    survey->backlog->lag_bytes += missing.to - missing.from;
    if (missing.from < missing.to)
        g_array_append_val(survey->backlog->missing, missing);
    return true;
}

bool backlog_find(Analysis *analysis, Backlog *backlog, GError **error)
{
    *backlog = (Backlog){.missing = g_array_new(false, false, sizeof(Stretch)),
                         .streams = analysis_decoded_streams(analysis, NULL, error)};
    Survey survey = {{count_node, note_piece, false, false}, analysis, backlog};
    for (unsigned i = 0; backlog->streams && i < backlog->streams->len; i++) {
        g_autoptr(GArray) roots =
            index_roots(analysis, g_array_index(backlog->streams, Stretch, i).stream, error);
        for (unsigned j = 0; roots && j < roots->len; j++) {
            const Stretch *kept = &g_array_index(roots, Node, j).stretch;
            backlog->bytes += kept->to - kept->from;
            if (!index_visit(analysis, kept, &survey.visitor, error))
                return false;
        }
        if (!roots)
            return false;
    }
    return backlog->streams != NULL;
}

static Stretch first_parts(Stretch stretch, uint64_t limit)
{
    if (stretch.to - stretch.from > limit)
        stretch.to =
            MIN(stretch.to, MAX(part_floor(stretch.from + limit), part_ceiling(stretch.from + 1)));
    return stretch;
}

/* Of the newest pin that has any. */
static bool choose_pinned(Analysis *analysis, const Backlog *backlog, Stretch *next, GError **error)
{
    const Timeline *timeline = &analysis->timeline;
    g_autoptr(Notes) notes = notes_read(timeline->store, timeline->capture, error);
    json_auto_t *list = notes ? notes_list(notes) : NULL;
    for (size_t at = json_array_size(list); at--;) {
        const json_t *note = json_array_get(list, at);
        const json_t *pin = json_object_get(note, "pin");
        for (unsigned i = 0; pin && i < backlog->missing->len; i++) {
            const Stretch *missing = &g_array_index(backlog->missing, Stretch, i);
            ByteRange window;
            if (!store_offsets_between(timeline->store, timeline->capture, missing->stream,
                                       json_number_at(pin, "from_us"), json_number_at(pin, "to_us"),
                                       &window, error))
                return false;
            *next = (Stretch){missing->stream, MAX(missing->from, part_floor(window.from)),
                              MIN(missing->to, part_ceiling(window.to))};
            if (window.from < window.to && next->from < next->to)
                return true;
        }
    }
    *next = (Stretch){0};
    return notes != NULL;
}

static bool choose_newest(const Analysis *analysis, const Backlog *backlog, uint64_t limit,
                          Stretch *next)
{
    const Stretch *least = NULL;
    for (unsigned i = 0; i < backlog->missing->len; i++) {
        const Stretch *each = &g_array_index(backlog->missing, Stretch, i);
        bool is_newest =
            each->to >= final_end(analysis, &(Stretch){each->stream, 0, each->stream->end});

        /* A slow stream must not wait behind a fast one for ever. */
        if (is_newest && (!least || each->to - each->from < least->to - least->from))
            least = each;
    }
    if (!least)
        return false;
    *next = *least;
    if (next->to - next->from > limit)
        next->from = MAX(next->from, MIN(part_ceiling(next->to - limit), part_floor(next->to - 1)));
    return true;
}

/* Parts that began with no stack, now that the one before them has it. */
static bool choose_overtaken(Analysis *analysis, const Backlog *backlog, Stretch *next,
                             GError **error)
{
    for (unsigned i = 0; analysis->index && i < backlog->streams->len; i++) {
        const StreamInfo *stream = g_array_index(backlog->streams, Stretch, i).stream;
        uint64_t from;
        if (!summaries_first_overtaken(analysis->index->summaries, stream, &from))
            continue;
        g_autoptr(GArray) roots = index_roots(analysis, stream, error);
        for (unsigned j = 0; roots && j < roots->len; j++) {
            const Stretch *kept = &g_array_index(roots, Node, j).stretch;
            if (kept->from <= from && from < final_end(analysis, kept)) {
                *next = (Stretch){stream, from, final_end(analysis, kept)};
                return true;
            }
        }
        if (!roots)
            return false;
    }
    return true;
}

bool backlog_choose(Analysis *analysis, const Backlog *backlog, uint64_t limit, Stretch *next,
                    GError **error)
{
    *next = (Stretch){0};
    bool is_behind = backlog->lag_bytes > limit;
    if (is_behind && !choose_pinned(analysis, backlog, next, error))
        return false;
    if (!next->stream && !(is_behind && choose_newest(analysis, backlog, limit, next)) &&
        backlog->missing->len)
        *next = g_array_index(backlog->missing, Stretch, 0);
    if (!next->stream && !choose_overtaken(analysis, backlog, next, error))
        return false;
    *next = first_parts(*next, limit);
    return true;
}
