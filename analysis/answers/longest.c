/* The longest calls and periods: each node knows its own longest, so only the best are looked into.
 */
#include <math.h>

#include "analysis/answers/hunt.h"
#include "analysis/index/index.h"

typedef struct Lead {
    Node node;
    Extreme best;
    FunctionId function;
    TimeUnit unit;
} Lead;

typedef struct Contest {
    Visitor visitor;
    Analysis *analysis;
    const Hunt *hunt;
    const StreamInfo *stream;
    GArray *finds;
    GArray *leads;
    Periods periods; /* of all that was visited */
} Contest;

static bool has_place(const Contest *contest, const Extreme *extreme)
{
    const GArray *finds = contest->finds;
    return finds->len < contest->hunt->count ||
           extreme_beats(extreme, &g_array_index(finds, Find, finds->len - 1).extreme, 1);
}

static void offer(Contest *contest, const Extreme *extreme, FunctionId function, TimeUnit unit)
{
    GArray *finds = contest->finds;
    if (!has_place(contest, extreme))
        return;
    unsigned at = finds->len;
    while (at && extreme_beats(extreme, &g_array_index(finds, Find, at - 1).extreme, 1))
        at--;
    Find find = {contest->stream, extreme->position, .unit = unit, .function = function,
                 .extreme = *extreme};
    g_array_insert_val(finds, at, find);
    if (finds->len > contest->hunt->count)
        g_array_set_size(finds, contest->hunt->count);
}

static bool look(void *context, const Happening *happening)
{
    Contest *contest = context;
    const Frame *frame = happening->frame;
    if (happening->kind != HAPPENED_LEAVE || !frame_is_timed(frame, happening->instant) ||
        !hunt_wants_frame(contest->hunt, contest->analysis->functions, frame->function))
        return true;
    Extreme extreme = {happening->instant.time - frame->entered.time, frame_position(frame),
                       happening->position.offset, contest->stream};
    if (contest->hunt->by_period) {
        extreme.duration = stacks_period(happening->stacks, frame);
        if (extreme.duration < 0)
            return true;
        periods_add(&contest->periods, extreme.duration);
    }
    offer(contest, &extreme, frame->function, happening->clock->unit);
    return true;
}

static bool decode_piece(Visitor *visitor, const Stretch *piece, bool has_summary, GError **error)
{
    Contest *contest = (Contest *)visitor;
    Stretch stretch = *piece;
    if (!has_summary)
        analysis_afford(contest->analysis, &stretch, false);
    progress_expect(contest->analysis->progress, stretch.to - stretch.from);
    return stretch.from == stretch.to ||
           analysis_follow(contest->analysis, &(Course){stretch, look, .context = contest}, error);
}

/* A summary does not say where its longest period is, so a tie is taken to be at its start. */
static bool best_of_row(Contest *contest, const Row *row, const Node *node, Extreme *best)
{
    if (!contest->hunt->by_period) {
        *best = row->durations.longest;
        return row->durations.count;
    }
    if (!row->interrupt || !row->interrupt->periods.count)
        return false;
    periods_merge(&contest->periods, &row->interrupt->periods);
    *best = (Extreme){row->interrupt->periods.longest, .end = node->stretch.from,
                      .stream = contest->stream};
    return true;
}

static VisitResult note_lead(Visitor *visitor, const Node *node, bool is_whole)
{
    Contest *contest = (Contest *)visitor;
    if (!is_whole)
        return VISIT_INSIDE;
    g_autoptr(Summary) summary = summary_new(0);
    if (!index_read(contest->analysis, node, summary))
        return VISIT_MISSING;
    Lead lead = {*node, .unit = summary->unit};
    for (unsigned i = 0; i < summary->rows->len; i++) {
        const Row *row = &g_array_index(summary->rows, Row, i);
        Extreme best;
        if (hunt_wants_frame(contest->hunt, contest->analysis->functions, row->function) &&
            best_of_row(contest, row, node, &best) &&
            (!lead.function || extreme_beats(&best, &lead.best, 1))) {
            lead.best = best;
            lead.function = row->function;
        }
    }
    if (lead.function)
        g_array_append_val(contest->leads, lead);
    return VISIT_DONE;
}

static Lead take_best_lead(GArray *leads)
{
    unsigned best = 0;
    for (unsigned i = 1; i < leads->len; i++)
        if (extreme_beats(&g_array_index(leads, Lead, i).best,
                          &g_array_index(leads, Lead, best).best, 1))
            best = i;
    Lead lead = g_array_index(leads, Lead, best);
    g_array_remove_index_fast(leads, best);
    return lead;
}

bool find_longest(Analysis *analysis, const Stretch *stretch, const Hunt *hunt, GArray *finds,
                  GError **error)
{
    g_autoptr(GArray) leads = g_array_new(false, false, sizeof(Lead));
    Contest contest = {{note_lead, decode_piece, false, false},
                       analysis,
                       hunt,
                       stretch->stream,
                       finds,
                       leads,
                       {0}};
    bool went_well = index_visit(analysis, stretch, &contest.visitor, error);
    int64_t usual_period = llround(contest.periods.mean); /* later visits are second ones */
    bool summary_suffices = hunt->count == 1 && !hunt->by_period;
    while (went_well && leads->len) {
        Lead lead = take_best_lead(leads);
        if (!has_place(&contest, &lead.best))
            break;
        Node children[FAN_OUT];
        unsigned count = node_children(&lead.node, children);
        if (summary_suffices)
            offer(&contest, &lead.best, lead.function, lead.unit);
        else if (!count)
            went_well = decode_piece(&contest.visitor, &lead.node.stretch, true, error);
        for (unsigned i = 0; went_well && !summary_suffices && i < count; i++)
            went_well = index_visit(analysis, &children[i].stretch, &contest.visitor, error);
    }
    for (unsigned i = 0; i < finds->len; i++)
        if (g_array_index(finds, Find, i).stream == stretch->stream)
            g_array_index(finds, Find, i).usual_period = usual_period;
    return went_well;
}
