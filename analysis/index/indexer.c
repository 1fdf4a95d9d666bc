#include "analysis/index/indexer.h"

#include "analysis/index/backlog.h"
#include "analysis/stacks/pass.h"
#include "base/array.h"

enum {
    PARTS_PER_COMMIT = 16,
    BATCH_LIMIT = 1 << 30, /* then the nodes above are made, and the backlog is looked at again */
    GROUP_SIZE = FAN_OUT * PART_SIZE,
    KEPT_PARTS = SUMMARY_EDGES | SUMMARY_COVERAGE | SUMMARY_SKETCH,
};

static void write_group(Analysis *analysis, const Node *group, Coverage *coverage)
{
    g_autoptr(Summary) summary = summary_new(KEPT_PARTS & ~SUMMARY_COVERAGE);
    Node parts[FAN_OUT];
    bool is_whole = true;
    for (unsigned i = 0, count = node_children(group, parts); i < count; i++)
        is_whole &= index_read(analysis, &parts[i], summary);
    summary->coverage = coverage;
    if (is_whole)
        index_write(analysis, group, summary, NULL, 0);
}

typedef struct PartRun {
    Analysis *analysis;
    const IndexOrder *order;
    Stretch left;
    uint64_t origin;
    Summary *summary;
    GString *checkpoints;
    bool goes_by_groups; /* of parts, whose coverage is gathered as one */
    unsigned done;
    GError *failure;
} PartRun;

static bool finish_part(PartRun *run, Tracker *tracker, uint64_t offset)
{
    Node part = {{run->left.stream, run->left.from, offset}, 0};
    tracker_close_books(tracker);
    tracker_tell(tracker, HAPPENED_END);
    run->summary->counts[COUNTED_BYTES] = offset - part.stretch.from;
    g_autoptr(Coverage) coverage =
        run->goes_by_groups ? g_steal_pointer(&run->summary->coverage) : NULL;
    index_write(run->analysis, &part, run->summary, run->checkpoints, run->origin);
    g_string_truncate(run->checkpoints, 0);
    if (coverage && offset % GROUP_SIZE == 0)
        write_group(run->analysis, &(Node){{part.stretch.stream, offset - GROUP_SIZE, offset}, 1},
                    g_steal_pointer(&coverage));
    summary_free(run->summary);
    run->summary = summary_new(KEPT_PARTS | SUMMARY_WORDS);
    tracker_set_summary(tracker, run->summary, NO_FUNCTION);
    tracker_tell(tracker, HAPPENED_BEGIN);
    run->left.from = offset;
    return (++run->done % PARTS_PER_COMMIT ||
            summaries_commit(run->analysis->index->summaries, &run->failure)) &&
           offset < run->left.to && !(run->order->stop && *run->order->stop);
}

static bool take_checkpoint(void *context, Tracker *tracker, uint64_t offset)
{
    PartRun *run = context;
    g_autoptr(GBytes) state = tracker_save(tracker);
    checkpoints_add(run->checkpoints, offset - run->left.from, state);
    return (offset % PART_SIZE && offset < run->left.to) || finish_part(run, tracker, offset);
}

static bool index_parts(Analysis *analysis, const Stretch *stretch, const IndexOrder *order,
                        GError **error)
{
    g_autoptr(GString) checkpoints = g_string_new(NULL);
    PartRun run = {analysis, order, *stretch, .summary = summary_new(KEPT_PARTS | SUMMARY_WORDS),
                   .checkpoints = checkpoints};
    uint64_t from = stretch->from;
    run.goes_by_groups = from % GROUP_SIZE == 0 && stretch->to % GROUP_SIZE == 0;
    g_autoptr(GBytes) state = index_checkpoint(analysis, stretch->stream, &from, from, &run.origin);
    g_autoptr(GArray) marks = g_array_new(false, false, sizeof(uint64_t));
    for (uint64_t at = from; at < stretch->to;) {
        at = MIN(at - at % CHECKPOINT_STEP + CHECKPOINT_STEP, stretch->to);
        g_array_append_val(marks, at);
    }
    TrackerOptions options = {analysis->functions,
                              analysis->timeline.trace,
                              stretch->stream,
                              .wants_coverage = true,
                              .wants_glances = true,
                              .coverage_step = run.goes_by_groups ? GROUP_SIZE : 0,
                              .at_mark = take_checkpoint,
                              .context = &run};
    g_autoptr(Tracker) tracker = tracker_new(&options, state, run.summary);
    bool passed = pass_run(
        &(Pass){analysis, tracker, stretch->stream, from, (uint64_t *)marks->data, marks->len},
        error);
    summary_free(run.summary);
    if (run.failure && passed)
        g_propagate_error(error, g_steal_pointer(&run.failure));
    else if (!run.failure)
        return passed;
    g_clear_error(&run.failure);
    return false;
}

/* Whether the node is there, or could be made from those below. */
static bool roll_up(Analysis *analysis, const Node *node)
{
    const Stretch *stretch = &node->stretch;
    StoredNode stored;
    if (index_find(analysis, node, &stored))
        return true;
    if (!node->level || !summaries_have_any(analysis->index->summaries, stretch->stream,
                                            stretch->from, stretch->to))
        return false;
    Node children[FAN_OUT];
    unsigned count = node_children(node, children);
    bool is_whole = true;
    for (unsigned i = 0; i < count; i++)
        is_whole &= roll_up(analysis, &children[i]);
    g_autoptr(Summary) summary = is_whole ? summary_new(KEPT_PARTS) : NULL;
    for (unsigned i = 0; is_whole && i < count; i++)
        is_whole =
            index_read(analysis, &children[i], summary) ||
            analysis_follow(analysis, &(Course){children[i].stretch, .summary = summary}, NULL);
    if (!is_whole || !index_write(analysis, node, summary, NULL, 0))
        return false;

    /* Coverage is most of a part's size, and hardly grows with the stretch that it is of. */
    for (unsigned i = 0; node->level == 1 && i < count; i++)
        if (index_find(analysis, &children[i], &stored))
            summaries_drop_field(analysis->index->summaries, &stored, FIELD_COVERAGE);
    return true;
}

/* Drops the summaries of deleted trace, and makes the nodes above new parts. */
static bool tidy(Analysis *analysis, GError **error)
{
    const GPtrArray *streams = analysis->timeline.trace->streams;
    for (unsigned i = 0; i < streams->len; i++) {
        g_autoptr(GArray) roots = index_roots(analysis, streams->pdata[i], error);
        if (!roots)
            return false;
        uint64_t kept_to = 0;
        FOR_EACH_IN (roots, const Node, root) {
            summaries_drop(analysis->index->summaries, streams->pdata[i], kept_to,
                           root->stretch.from);
            kept_to = root->stretch.to;
            roll_up(analysis, root);
        }
        summaries_drop(analysis->index->summaries, streams->pdata[i], kept_to, INT64_MAX);
    }
    return summaries_commit(analysis->index->summaries, error);
}

static Analysis *open_to_write(const Timeline *timeline, Progress *progress, GError **error)
{
    /* A damaged file goes as it is closed, and the second try makes a new one. */
    for (unsigned tries = 0; tries < 2; tries++) {
        g_autoptr(Analysis) analysis = analysis_open_unindexed(timeline, progress);
        Summaries *summaries = summaries_open_to_write(timeline->store, timeline->capture, error);
        if (!summaries)
            return NULL;
        index_attach(analysis, summaries);
        if (analysis->index)
            return g_steal_pointer(&analysis);
    }
    error_fail(error, "capture '%s': its summaries cannot be read back; check the disk",
               timeline->capture->name);
    return NULL;
}

/* A batch is whole groups, or lies within one. */
static uint64_t batch_end(const Stretch *stretch)
{
    uint64_t end = MIN(stretch->to, stretch->from + BATCH_LIMIT);
    if (stretch->from % GROUP_SIZE)
        return MIN(end, stretch->from - stretch->from % GROUP_SIZE + GROUP_SIZE);
    return end - stretch->from >= GROUP_SIZE ? end - end % GROUP_SIZE : end;
}

static bool advance(const Timeline *timeline, const IndexOrder *order, GError **error)
{
    g_autoptr(Analysis) analysis = open_to_write(timeline, order->progress, error);
    uint64_t expected = 0;
    for (uint64_t done = 0; analysis && tidy(analysis, error);) {
        g_auto(Backlog) backlog = {0};
        Stretch next;
        if (done >= order->limit || (order->stop && *order->stop))
            return true;
        if (!backlog_find(analysis, &backlog, error) ||
            !backlog_choose(analysis, &backlog, order->limit - done, &next, error))
            return false;
        if (!next.stream)
            return true;
        next.to = batch_end(&next);
        uint64_t total =
            done + MAX(MIN(backlog.lag_bytes, order->limit - done), next.to - next.from);
        progress_expect(order->progress, total - MIN(expected, total));
        expected = MAX(expected, total);
        done += next.to - next.from;
        if (!index_parts(analysis, &next, order, error))
            return false;
    }
    return false;
}

bool index_advance(const Timeline *timeline, const IndexOrder *order, GError **error)
{
    /* Damage may show only half-way, and the file has gone with it. */
    GError *failure = NULL;
    if (advance(timeline, order, &failure))
        return true;
    if (!error_is(failure, ERROR_DAMAGED)) {
        g_propagate_error(error, failure);
        return false;
    }
    g_error_free(failure);
    return advance(timeline, order, error);
}

/* Whether a summary is left of trace that has been deleted, or the top of a finished tree lacks. */
static bool needs_tidying(Analysis *analysis, const StreamInfo *stream)
{
    g_autoptr(GArray) roots = index_roots(analysis, stream, NULL);
    uint64_t kept_to = 0;
    uint64_t from;
    for (unsigned i = 0; roots && i < roots->len; i++) {
        const Node *root = &g_array_index(roots, Node, i);
        StoredNode stored;
        if (summaries_have_any(analysis->index->summaries, stream, kept_to, root->stretch.from) ||
            (node_is_final(analysis, root) && !index_find(analysis, root, &stored)))
            return true;
        kept_to = root->stretch.to;
    }
    return summaries_first_overtaken(analysis->index->summaries, stream, &from);
}

bool index_state(const Timeline *timeline, IndexState *state, GError **error)
{
    g_autoptr(Analysis) analysis = analysis_open(timeline, NULL);
    g_auto(Backlog) backlog = {0};
    if (!backlog_find(analysis, &backlog, error))
        return false;
    *state = (IndexState){backlog.bytes, backlog.lag_bytes, backlog.indexed_bytes,
                          summaries_size(timeline->store, timeline->capture), true};
    if (store_is_mirror(timeline->store)) {
        state->lag_bytes = 0; /* only an appliance indexes */
        return true;
    }
    for (unsigned i = 0; analysis->index && i < backlog.streams->len; i++)
        state->is_tidy &=
            !needs_tidying(analysis, g_array_index(backlog.streams, Stretch, i).stream);
    return true;
}

json_t *index_state_json(const IndexState *state)
{
    return json_pack("{s:I, s:I, s:I, s:I, s:b}", "bytes", (json_int_t)state->bytes,
                     "indexed_bytes", (json_int_t)state->indexed_bytes, "lag_bytes",
                     (json_int_t)state->lag_bytes, "summary_bytes", (json_int_t)state->file_bytes,
                     "settled", state->is_tidy && !state->lag_bytes);
}
