#include "analysis/report/merge.h"

enum {
    STEP_SIZE = 256, /* bounds the events that wait */
};

typedef struct Feed {
    Lane *lane;
    Segment segment;
    GArray *waiting; /* of Event, all from one step and so from one span */
    unsigned next;
    uint64_t time;
} Feed;

static void enter(void *context, const Setup *setup, const Context *start)
{
    Printer *printer = &((Feed *)context)->lane->printer;
    printer->setup = setup;
    printer->memory.filter.context = *start;
    printer_resume(printer, setup);
}

static bool queue(void *context, const Event *events, size_t count)
{
    g_array_append_vals(((Feed *)context)->waiting, events, count);
    return true;
}

/* Afterwards an event waits, unless the stream has ended. The feed's time is that event's. */
static bool refill(Feed *feed, GError **error)
{
    while (feed->next == feed->waiting->len && !segment_is_done(&feed->segment)) {
        g_array_set_size(feed->waiting, feed->next = 0);
        if (!segment_step(&feed->segment, STEP_SIZE, error))
            return false;
    }
    if (feed->next < feed->waiting->len) {
        const Event *event = &g_array_index(feed->waiting, Event, feed->next);
        feed->time = event->type == EVENT_TIMESTAMP ? event->timestamp : feed->time;
    }
    return true;
}

/* On a tie the feed that went last goes on. */
static Feed *earliest(Feed *feeds, unsigned count, Feed *last)
{
    Feed *best = last && last->next < last->waiting->len ? last : NULL;
    for (Feed *feed = feeds; feed < feeds + count; feed++)
        if (feed->next < feed->waiting->len && (!best || feed->time < best->time))
            best = feed;
    return best;
}

static bool interleave(Feed *feeds, unsigned count, const Output *output, GError **error)
{
    for (unsigned i = 0; i < count; i++)
        if (!refill(&feeds[i], error))
            return false;
    const Feed *shown = NULL;
    for (Feed *feed = NULL; (feed = earliest(feeds, count, feed));) {
        Printer *printer = &feed->lane->printer;
        if (feed != shown)
            printer_enter(printer, printer->setup, &printer->memory.filter.context);
        size_t heading_size = printer->text->len;
        const Event *events = &g_array_index(feed->waiting, Event, feed->next);
        unsigned size = 1;
        while (feed->next + size < feed->waiting->len && events[size].type != EVENT_TIMESTAMP)
            size++;
        printer_add(printer, events, size);
        feed->next += size;
        if (printer->text->len == heading_size)
            g_string_truncate(printer->text, 0); /* the filter left nothing to head */
        else
            shown = feed;
        if (!printer_write(printer, output, error) || !refill(feed, error))
            return false;
    }
    return true;
}

bool merge_decode(Trace *trace, Lane *lanes, unsigned count, const Output *output, GError **error)
{
    g_autofree Feed *feeds = g_new0(Feed, count);
    for (unsigned i = 0; i < count; i++) {
        Lane *lane = feeds[i].lane = &lanes[i];
        feeds[i].waiting = g_array_new(false, false, sizeof(Event));
        segment_init(&feeds[i].segment, trace, lane->stream, lane->filter.from, lane->filter.to,
                     &(SegmentSink){enter, queue, &feeds[i], NULL});
    }
    bool merged = interleave(feeds, count, output, error);
    for (unsigned i = 0; i < count; i++) {
        lanes[i].outcome = feeds[i].segment.outcome;
        segment_clear(&feeds[i].segment);
        g_array_unref(feeds[i].waiting);
    }
    return merged;
}
