#include "analysis/listing/page.h"

#include "analysis/filter.h"
#include "analysis/position.h"

enum {
    FIRST_WINDOW = 512,
    SCAN_LIMIT = 8 << 20, /* a page may come back short, and the client asks for the next */
    UNSETTLED_TAIL = 4096,
};

typedef struct Collector {
    const PageRequest *request;
    GArray *entries;
    uint64_t weight;
    uint64_t wanted;
    const Setup *setup;
    FilterState state;
    Position position; /* of the next event, if it is of the same packet */
    bool is_wanted;    /* the context passes the filter */
    bool cut;          /* the page begins or ends at cut_offset, short of its window */
    uint64_t cut_offset;
} Collector;

static const PageEntry *entry_at(const GArray *entries, unsigned index)
{
    return &g_array_index(entries, PageEntry, index);
}

static void enter(void *context, const Setup *setup, const Context *start)
{
    Collector *collector = context;
    collector->setup = setup;
    collector->state.context = *start;
    collector->is_wanted = context_matches(&collector->request->filter, start);
}

/* Drops the oldest packets that the page can do without. */
static void keep_tail(Collector *collector)
{
    GArray *entries = collector->entries;
    unsigned dropped = 0;
    uint64_t rest = collector->weight;
    for (unsigned i = 1; i < entries->len; i++) {
        rest -= entry_at(entries, i - 1)->weight;
        if (rest < collector->wanted)
            break;
        if (entry_at(entries, i)->event.offset > entry_at(entries, i - 1)->event.offset) {
            dropped = i;
            collector->weight = rest;
            collector->cut = true;
            collector->cut_offset = entry_at(entries, i)->event.offset;
        }
    }
    g_array_remove_range(entries, 0, dropped);
}

static bool collect(void *context, const Event *events, size_t count)
{
    Collector *collector = context;
    const PageRequest *request = collector->request;
    GArray *entries = collector->entries;
    const Filter filter = {.context = request->filter};
    for (const Event *event = events; event < events + count; event++) {
        if (!request->backwards && collector->weight >= collector->wanted &&
            event->offset > entry_at(entries, entries->len - 1)->event.offset) {
            collector->cut = true;
            collector->cut_offset = event->offset;
            return false;
        }
        if (event->type == EVENT_CONTEXT)
            enter(collector, collector->setup, &event->context);
        if (event->offset != collector->position.offset)
            collector->position = (Position){event->offset, 0};
        uint32_t instruction = collector->position.instruction;
        collector->position.instruction += event->type == EVENT_RANGE ? event->range.count : 0;
        if (!collector->is_wanted &&
            (event->type != EVENT_GAP || !filter_passes(&filter, &collector->state, event)))
            continue;
        PageEntry entry = {*event, collector->setup, collector->state.context,
                           request->weigh(event, request->context), instruction};
        if (entry.weight)
            g_array_append_val(entries, entry);
        collector->weight += entry.weight;
    }
    if (request->backwards)
        keep_tail(collector);
    return true;
}

/* Puts the window's events before those that the page has. */
static bool read_window(Trace *trace, Collector *collector, uint64_t from, uint64_t to, Page *page,
                        GError **error)
{
    g_autoptr(GArray) entries = collector->entries = g_array_new(false, false, sizeof(PageEntry));
    SegmentOutcome outcome;
    if (!segment_decode(trace, collector->request->stream, from, to,
                        &(SegmentSink){enter, collect, collector, NULL}, &outcome, error))
        return false;
    g_array_prepend_vals(page->entries, entries->data, entries->len);
    return true;
}

static bool read_backwards(Trace *trace, const PageRequest *request, Page *page, GError **error)
{
    uint64_t earliest = page->next - MIN(page->next - request->stream->begin, SCAN_LIMIT);
    g_auto(Piece) piece = {0};
    if (earliest > request->stream->begin &&
        trace_read(trace, request->stream, page->next - 1, &piece, NULL) && !piece.bytes)
        earliest = MIN(earliest, piece.offset);
    uint64_t weight = 0;
    for (uint64_t window = FIRST_WINDOW; page->from > earliest && weight < request->rows;
         window *= 4) {
        Collector collector = {request, .wanted = request->rows - weight};
        uint64_t from = page->from - MIN(page->from - earliest, window);
        if (!read_window(trace, &collector, from, page->from, page, error))
            return false;
        page->from = collector.cut ? collector.cut_offset : from;
        weight += collector.weight;
    }
    return true;
}

static bool read_forwards(Trace *trace, const PageRequest *request, Page *page, GError **error)
{
    Collector collector = {request, .wanted = request->rows};
    uint64_t to = trace_stride(trace, request->stream, page->from, SCAN_LIMIT);
    if (!read_window(trace, &collector, page->from, to, page, error))
        return false;
    page->next = collector.cut ? collector.cut_offset : to;
    return true;
}

bool page_read(Trace *trace, const PageRequest *request, Page *page, GError **error)
{
    const StreamInfo *stream = request->stream;
    uint64_t offset = CLAMP(request->offset, stream->begin, stream->end);
    *page = (Page){g_array_new(false, false, sizeof(PageEntry)), offset, offset};
    if (!(request->backwards ? read_backwards : read_forwards)(trace, request, page, error))
        return false;

    /* The last bytes of a live stream may be half a packet, which the next page must show. */
    if (trace->growing && page->next == stream->end) {
        unsigned count = page->entries->len;
        uint64_t shown = count ? entry_at(page->entries, count - 1)->event.offset + 1 : page->from;
        page->next = MAX(shown, stream->end - MIN(stream->end, UNSETTLED_TAIL));
    }
    return true;
}

void page_clear(Page *page)
{
    g_clear_pointer(&page->entries, g_array_unref);
}
