#include "analysis/answers/hunt.h"

#include "analysis/index/index.h"

enum {
    LINE_REACH = 16 * LINE_LIMIT, /* a line is found where it ends, but lies where it begins */
};

static void clear_find(void *pointer)
{
    Find *find = pointer;
    g_free(find->text);
    g_clear_pointer(&find->backtrace, backtrace_free);
}

GArray *finds_new(void)
{
    GArray *finds = g_array_new(false, false, sizeof(Find));
    g_array_set_clear_func(finds, clear_find);
    return finds;
}

bool hunt_wants_frame(const Hunt *hunt, const Functions *functions, FunctionId id)
{
    if (hunt->quarry == QUARRY_FAULT)
        return functions_get(functions, id)->kind == FUNCTION_INTERRUPT &&
               function_is_fault(functions_get(functions, id));
    return hunt->chosen ? selection_has(hunt->chosen, id)
                        : functions_get(functions, id)->kind == FUNCTION_INTERRUPT;
}

typedef struct Search {
    Visitor visitor;
    Analysis *analysis;
    const Hunt *hunt;
    const StreamInfo *stream;
    GArray *candidates; /* the starts of the parts that may hold the text; NULL if any may */
    GArray *found;      /* in the piece at hand, in order */
    GArray *finds;
    unsigned wanted;
} Search;

static bool data_fits(const Hunt *hunt, const DataTransfer *data)
{
    /* A DWT may send only the low bits of an address. */
    uint64_t mask =
        data->address_bits && data->address_bits < 32 ? (1u << data->address_bits) - 1 : UINT32_MAX;
    uint64_t size = MAX(data->size, 1);
    uint64_t width = hunt->addresses.end - hunt->addresses.first;
    return (!width ||
            (data->known & DATA_ADDRESS &&
             ((data->address + size - 1 - hunt->addresses.first) & mask) < width + size - 1)) &&
           (!hunt->value || (data->known & DATA_VALUE && data->value == *hunt->value));
}

static bool fits(const Search *search, const Happening *happening)
{
    const Hunt *hunt = search->hunt;
    switch (hunt->quarry) {
    case QUARRY_ADDRESS:
        return happening->kind == HAPPENED_ADDRESS;
    case QUARRY_GAP:
        return happening->kind == HAPPENED_GAP && happening->event->type == EVENT_GAP;
    case QUARRY_TEXT:
        return happening->kind == HAPPENED_LINE && strcasestr(happening->text, hunt->text);
    case QUARRY_DATA:
        return happening->kind == HAPPENED_EVENT && happening->event->type == EVENT_DATA &&
               data_fits(hunt, &happening->event->data);
    default:
        return happening->kind == HAPPENED_ENTER && !(happening->frame->flags & FRAME_UNSEEN) &&
               hunt_wants_frame(hunt, search->analysis->functions, happening->frame->function);
    }
}

static bool look(void *context, const Happening *happening)
{
    Search *search = context;
    const Hunt *hunt = search->hunt;
    if (!fits(search, happening) ||
        (hunt->past &&
         position_compare(happening->position, *hunt->past) != (hunt->backwards ? -1 : 1)))
        return true;
    Find find = {search->stream,
                 happening->position,
                 happening->instant,
                 happening->clock->unit,
                 happening->frame ? happening->frame->function : NO_FUNCTION,
                 .event = happening->event ? *happening->event : (Event){0},
                 .address = happening->address,
                 .text = g_strdup(happening->text),
                 .backtrace = hunt->wants_stacks ? backtrace_of(search->stream, happening) : NULL};
    g_array_append_val(search->found, find);
    if (search->found->len == 2 * search->wanted)
        g_array_remove_range(search->found, 0, search->wanted);
    return hunt->backwards || search->found->len < search->wanted;
}

static bool has_candidate(const GArray *starts, const Stretch *stretch)
{
    unsigned low = 0;
    for (unsigned high = starts->len; low < high;) {
        unsigned middle = (low + high) / 2;
        if (g_array_index(starts, uint64_t, middle) < stretch->from)
            low = middle + 1;
        else
            high = middle;
    }
    return low < starts->len && g_array_index(starts, uint64_t, low) < stretch->to;
}

static bool may_hold_data(const Hunt *hunt, const Summary *summary)
{
    const uint64_t widest = 256; /* past it, the filter would say yes anyway */
    uint64_t width = hunt->addresses.end - hunt->addresses.first;
    bool may = !width || width > widest;
    for (uint64_t i = 0; !may && i < width + sizeof(uint32_t); i++)
        may = summary_may_have_data(summary, data_address_key(hunt->addresses.end - 1 - i));
    return may && summary->counts[COUNTED_DATA] &&
           (!hunt->value || summary_may_have_data(summary, *hunt->value));
}

static bool may_hold(const Search *search, const Summary *summary)
{
    const Hunt *hunt = search->hunt;
    if (hunt->quarry == QUARRY_ADDRESS)
        return summary->counts[COUNTED_SAMPLES] ||
               coverage_holds(summary->coverage, hunt->addresses.first, hunt->addresses.end);
    if (hunt->quarry == QUARRY_GAP || hunt->quarry == QUARRY_TEXT)
        return summary->counts[hunt->quarry == QUARRY_GAP ? COUNTED_GAPS : COUNTED_LINES];
    if (hunt->quarry == QUARRY_DATA)
        return may_hold_data(hunt, summary);
    for (unsigned i = 0; i < summary->rows->len; i++) {
        const Row *row = &g_array_index(summary->rows, Row, i);
        if (row->calls && hunt_wants_frame(hunt, search->analysis->functions, row->function))
            return true;
    }
    return false;
}

static VisitResult sift(Visitor *visitor, const Node *node, G_GNUC_UNUSED bool is_whole)
{
    Search *search = (Search *)visitor;
    if (search->candidates)
        return has_candidate(search->candidates, &node->stretch) ? VISIT_INSIDE : VISIT_DONE;
    g_autoptr(Summary) summary =
        summary_new(search->hunt->quarry == QUARRY_ADDRESS ? SUMMARY_COVERAGE : 0);
    if (!index_read(search->analysis, node, summary))
        return VISIT_MISSING;
    return may_hold(search, summary) ? VISIT_INSIDE : VISIT_DONE;
}

static bool search_block(Search *search, Stretch block, GError **error)
{
    const Hunt *hunt = search->hunt;
    g_autoptr(GArray) found = search->found = finds_new();
    g_autoptr(GArray) addresses = g_array_new(false, false, sizeof(AddressRange));
    if (hunt->quarry == QUARRY_ADDRESS)
        g_array_append_val(addresses, hunt->addresses);
    if (!analysis_follow(search->analysis, &(Course){block, look, search, .addresses = addresses},
                         error))
        return false;
    for (unsigned i = 0; i < found->len && search->wanted; i++, search->wanted--) {
        Find *find = &g_array_index(found, Find, hunt->backwards ? found->len - 1 - i : i);
        g_array_append_vals(search->finds, find, 1);
        *find = (Find){0};
    }
    search->visitor.done = !search->wanted;
    return true;
}

static bool search_piece(Visitor *visitor, const Stretch *piece, bool has_summary, GError **error)
{
    Search *search = (Search *)visitor;
    Stretch left = *piece;

    /* A text's words can be in every part, so those with a summary count too. Holes are free. */
    if (!has_summary || piece->to - piece->from <= PART_SIZE)
        analysis_afford(search->analysis, &left, visitor->backwards);
    progress_expect(search->analysis->progress, left.to - left.from);
    while (left.from < left.to && !visitor->done) {
        Stretch block = left;
        if (visitor->backwards && !has_summary)
            block.from = left.to - MIN(left.to - left.from, 2 * RUN_UP_LIMIT);
        left.to = block.from;
        if (!search_block(search, block, error))
            return false;
    }
    return true;
}

bool find_next(Analysis *analysis, const Stretch *stretch, const Hunt *hunt, GArray *finds,
               GError **error)
{
    Stretch rest = *stretch;
    if (hunt->past && hunt->backwards)
        rest.to = MIN(rest.to, hunt->past->offset + (hunt->quarry == QUARRY_TEXT ? LINE_REACH : 1));
    else if (hunt->past)
        rest.from = MAX(rest.from, hunt->past->offset);
    g_autofree char *query =
        hunt->quarry == QUARRY_TEXT && analysis->index ? index_query(hunt->text) : NULL;
    g_autoptr(GArray) candidates =
        query ? summaries_match(analysis->index->summaries, rest.stream, query) : NULL;
    Search search = {{sift, search_piece, hunt->backwards, !hunt->count},
                     analysis,
                     hunt,
                     rest.stream,
                     candidates,
                     NULL,
                     finds,
                     hunt->count};
    return !hunt->count || index_visit(analysis, &rest, &search.visitor, error);
}
