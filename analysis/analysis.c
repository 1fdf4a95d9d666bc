#include "analysis/analysis.h"

#include "analysis/index/index.h"
#include "analysis/segment.h"
#include "analysis/stacks/lines.h"

enum {
    /* Firmware repeats its tasks' names, so a stream's two ends have them. */
    NAME_SEARCH_BYTES = 256 << 10,
    TASK_NAME_LIMIT = 64,
};

Analysis *analysis_open_unindexed(const Timeline *timeline, Progress *progress)
{
    Analysis *analysis = g_new(Analysis, 1);
    *analysis = (Analysis){*timeline,
                           functions_new(),
                           .progress = progress,
                           .allowance = UINT64_MAX,
                           .clocks = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           .axes = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return analysis;
}

Analysis *analysis_open(const Timeline *timeline, Progress *progress)
{
    Analysis *analysis = analysis_open_unindexed(timeline, progress);
    Summaries *summaries =
        timeline->capture ? summaries_open(timeline->store, timeline->capture) : NULL;
    if (summaries)
        index_attach(analysis, summaries);
    return analysis;
}

void analysis_close(Analysis *analysis)
{
    g_clear_pointer(&analysis->index, index_free);
    functions_free(analysis->functions);
    g_hash_table_unref(analysis->clocks);
    g_hash_table_unref(analysis->axes);
    g_free(analysis);
}

bool setup_traces_instructions(const Setup *setup)
{
    return setup->unit.protocol && !setup->unit.protocol->is_software;
}

typedef struct NameReader {
    Functions *functions;
    unsigned slot; /* 0 outside a name */
    GString *name;
} NameReader;

static bool read_names(void *context, const Event *events, size_t count)
{
    NameReader *reader = context;
    for (const Event *event = events; event < events + count; event++) {
        if (event->type == EVENT_GAP)
            reader->slot = 0;
        if (event->type != EVENT_STIMULUS || event->stimulus.port != TASK_NAME_PORT)
            continue;
        uint64_t value = event->stimulus.value;
        if (event->stimulus.size != 1) {
            reader->slot = event->stimulus.size == 2 && value <= UINT8_MAX ? value : 0;
            g_string_truncate(reader->name, 0);
        } else if (value && reader->name->len < TASK_NAME_LIMIT) {
            g_string_append_c(reader->name, (char)value);
        } else if (!value && reader->slot && reader->name->len) {
            functions_name_slot(reader->functions, reader->slot, reader->name->str);
            reader->slot = 0;
        }
    }
    return true;
}

static bool learn_task_names(Analysis *analysis, const StreamInfo *stream, GError **error)
{
    g_autoptr(GString) name = g_string_new(NULL);
    uint64_t head_end = MIN(stream->begin + NAME_SEARCH_BYTES, stream->end);
    uint64_t tail = stream->end - MIN(stream->end - head_end, NAME_SEARCH_BYTES);
    SegmentOutcome outcome;
    return segment_decode(analysis->timeline.trace, stream, stream->begin, head_end,
                          &(SegmentSink){.events = read_names,
                                         .context = &(NameReader){analysis->functions, 0, name}},
                          &outcome, error) &&
           segment_decode(analysis->timeline.trace, stream, tail, stream->end,
                          &(SegmentSink){.events = read_names,
                                         .context = &(NameReader){analysis->functions, 0, name}},
                          &outcome, error);
}

bool analysis_learn_names(Analysis *analysis, GError **error)
{
    Trace *trace = analysis->timeline.trace;
    for (unsigned i = 0; !analysis->knows_names && i < trace->streams->len; i++) {
        const StreamInfo *stream = trace->streams->pdata[i];
        bool is_itm = false;
        for (uint64_t at = stream->begin; at < stream->end;) {
            const Setup *setup = trace_setup(trace, stream, at, error);
            if (!setup)
                return false;
            if (setup->unit.protocol)
                functions_add_code(analysis->functions, setup->code);
            is_itm |= setup->unit.protocol && g_str_equal(setup->unit.protocol->name, "itm");
            at = setup->end;
        }
        if (is_itm && !learn_task_names(analysis, stream, error))
            return false;
    }
    analysis->knows_names = true;
    return true;
}

GArray *analysis_select(Analysis *analysis, const char *text, unsigned sought, GError **error)
{
    return analysis_learn_names(analysis, error)
               ? functions_select(analysis->functions, text, sought, error)
               : NULL;
}

const Clock *analysis_clock(Analysis *analysis, const Setup *setup, GError **error)
{
    Clock *known = g_hash_table_lookup(analysis->clocks, setup);
    Clock clock;
    if (known || !clock_choose(analysis->timeline.trace, setup, &clock, error))
        return known;
    known = g_memdup2(&clock, sizeof clock);
    g_hash_table_insert(analysis->clocks, (void *)setup, known);
    return known;
}

void analysis_afford(Analysis *analysis, Stretch *stretch, bool keeps_end)
{
    uint64_t size = MIN(stretch->to - stretch->from, analysis->allowance);
    analysis->passed_over += stretch->to - stretch->from - size;
    if (analysis->allowance != UINT64_MAX)
        analysis->allowance -= size;
    if (keeps_end)
        stretch->from = stretch->to - size;
    else
        stretch->to = stretch->from + size;
}

json_t *analysis_covered_json(const Analysis *analysis, const GArray *scope)
{
    uint64_t all = 0;
    for (unsigned i = 0; i < scope->len; i++)
        all += g_array_index(scope, Stretch, i).to - g_array_index(scope, Stretch, i).from;
    return json_pack("{s:I, s:I}", "bytes", (json_int_t)(all - MIN(all, analysis->passed_over)),
                     "of", (json_int_t)all);
}
