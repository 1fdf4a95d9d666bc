/* Goes through a stretch, by the highest nodes that will do, and decodes the rest. */
#include "analysis/index/index.h"

typedef struct Visit {
    Analysis *analysis;
    const Stretch *stretch;
    Visitor *visitor;
    Stretch lacking; /* the run with no summary that has been gathered so far */
} Visit;

static Stretch overlap(const Stretch *a, const Stretch *b)
{
    uint64_t from = MAX(a->from, b->from);
    return (Stretch){a->stream, from, MAX(from, MIN(a->to, b->to))};
}

static bool give_lacking(Visit *visit, GError **error)
{
    Stretch piece = visit->lacking;
    visit->lacking.to = piece.from;
    return piece.from == piece.to || visit->visitor->done ||
           visit->visitor->piece(visit->visitor, &piece, false, error);
}

static void add_lacking(Visit *visit, Stretch piece)
{
    if (visit->lacking.from < visit->lacking.to) {
        piece.from = MIN(piece.from, visit->lacking.from);
        piece.to = MAX(piece.to, visit->lacking.to);
    }
    visit->lacking = piece;
}

static bool visit_node(Visit *visit, const Node *node, GError **error)
{
    Visitor *visitor = visit->visitor;
    const Stretch *own = &node->stretch;
    Stretch piece = overlap(own, visit->stretch);
    if (piece.from == piece.to || visitor->done)
        return true;
    StoredNode stored;
    VisitResult result = VISIT_MISSING;
    if (index_find(visit->analysis, node, &stored)) {
        if (!give_lacking(visit, error) || visitor->done)
            return visitor->done;
        result = visitor->node(visitor, node, piece.from == own->from && piece.to == own->to);
    }
    if (result == VISIT_DONE)
        return true;
    if (result == VISIT_INSIDE && !node->level)
        return visitor->piece(visitor, &piece, true, error);
    if (!node->level ||
        !summaries_have_any(visit->analysis->index->summaries, own->stream, own->from, own->to)) {
        add_lacking(visit, piece);
        return true;
    }
    Node children[FAN_OUT];
    unsigned count = node_children(node, children);
    for (unsigned i = 0; i < count; i++)
        if (!visit_node(visit, &children[visitor->backwards ? count - 1 - i : i], error))
            return false;
    return true;
}

/* A hole costs nothing to decode, and gives its gap. */
static bool visit_hole(Visit *visit, const Node *before, const Node *after, GError **error)
{
    Stretch hole = {before->stretch.stream, before->stretch.to, after->stretch.from};
    Stretch piece = overlap(&hole, visit->stretch);
    return piece.from == piece.to ||
           (give_lacking(visit, error) &&
            (visit->visitor->done || visit->visitor->piece(visit->visitor, &piece, true, error)));
}

bool index_visit(Analysis *analysis, const Stretch *stretch, Visitor *visitor, GError **error)
{
    if (!analysis->index)
        return stretch->from >= stretch->to || visitor->piece(visitor, stretch, false, error);
    Visit visit = {analysis, stretch, visitor, {0}};
    g_autoptr(GArray) roots = index_roots(analysis, stretch->stream, error);
    for (unsigned i = 0; roots && i < roots->len; i++) {
        const Node *root = &g_array_index(roots, Node, visitor->backwards ? roots->len - 1 - i : i);
        const Node *earlier = visitor->backwards ? root : root - (i > 0);
        if ((i && !visit_hole(&visit, earlier, earlier + 1, error)) ||
            !visit_node(&visit, root, error))
            return false;
    }
    return roots && give_lacking(&visit, error);
}

typedef struct Gathering {
    Visitor visitor;
    Analysis *analysis;
    Course course;
    Sieve sieve;
    Listener listener;
    void *context;
} Gathering;

static VisitResult add_node(Visitor *visitor, const Node *node, bool is_whole)
{
    Gathering *gathering = (Gathering *)visitor;
    if (!is_whole)
        return VISIT_INSIDE;
    return index_read(gathering->analysis, node, gathering->course.summary) ? VISIT_DONE
                                                                            : VISIT_MISSING;
}

static bool follow_piece(Visitor *visitor, const Stretch *piece, bool has_summary, GError **error)
{
    Gathering *gathering = (Gathering *)visitor;
    Stretch *stretch = &gathering->course.stretch;
    *stretch = *piece;
    if (!has_summary)
        analysis_afford(gathering->analysis, stretch, false);
    progress_expect(gathering->analysis->progress, stretch->to - stretch->from);
    return stretch->from == stretch->to ||
           analysis_follow(gathering->analysis, &gathering->course, error);
}

bool analysis_summarise(Analysis *analysis, const Stretch *stretch, Summary *summary,
                        GError **error)
{
    Gathering gathering = {
        {add_node, follow_piece, false, false}, analysis, .course.summary = summary};
    return index_visit(analysis, stretch, &gathering.visitor, error);
}

static VisitResult sift_node(Visitor *visitor, const Node *node, bool is_whole)
{
    Gathering *gathering = (Gathering *)visitor;
    if (!is_whole && gathering->course.sifts_whole_parts)
        return VISIT_INSIDE;
    g_autoptr(Summary) summary = summary_new(0);
    if (!index_read(gathering->analysis, node, summary))
        return VISIT_MISSING;
    return gathering->sieve(gathering->context, summary) ? VISIT_INSIDE : VISIT_DONE;
}

static bool pass_on(void *context, const Happening *happening)
{
    Gathering *gathering = context;
    gathering->visitor.done = !gathering->listener(gathering->context, happening);
    return !gathering->visitor.done;
}

bool analysis_sift(Analysis *analysis, const Course *course, Sieve sieve, GError **error)
{
    Gathering gathering = {{sift_node, follow_piece, false, false},
                           analysis,
                           *course,
                           sieve,
                           course->listener,
                           course->context};
    gathering.course.listener = pass_on;
    gathering.course.context = &gathering;
    return index_visit(analysis, &course->stretch, &gathering.visitor, error);
}
