/* The text that was written to one stimulus port. */
#include "analysis/exports/exports.h"
#include "analysis/exports/slices.h"
#include "analysis/exports/spool.h"
#include "analysis/formats/event_text.h"
#include "analysis/segment.h"
#include "base/log.h"

enum {
    STEP_SIZE = 1 << 20,
    LONGEST_CHARACTER = 4,
};

typedef struct Console {
    unsigned port;
    Spool *spool;
    char pending[LONGEST_CHARACTER]; /* a character of UTF-8 that is not yet whole */
    unsigned pending_size;
    bool in_line;
    bool has_text;
    unsigned master;
} Console;

/* What is no text is spelt out, so that it cannot command a terminal. */
static void write_pending(Console *console, bool more_may_come)
{
    while (console->pending_size) {
        char *pending = console->pending;
        gunichar character = g_utf8_get_char_validated(pending, console->pending_size);
        if (character == (gunichar)-2 && more_may_come && console->pending_size < LONGEST_CHARACTER)
            return;
        unsigned size = 1;
        if (g_unichar_validate(character) &&
            (!g_unichar_iscntrl(character) || character == '\n' || character == '\t')) {
            size = g_utf8_next_char(pending) - pending;
            g_string_append_len(console->spool->bytes, pending, size);
        } else {
            g_string_append_printf(console->spool->bytes, "\\x%02x", (uint8_t)*pending);
        }
        console->in_line = character != '\n';
        memmove(pending, pending + size, console->pending_size -= size);
    }
}

/* On a line of its own. It takes the text. */
static void write_mark(Console *console, char *text)
{
    write_pending(console, false);
    g_string_append_printf(console->spool->bytes, "%s[%s]\n", console->in_line ? "\n" : "", text);
    console->in_line = false;
    g_free(text);
}

static void write_stimulus(Console *console, const Event *event)
{
    if (event->stimulus.master != console->master)
        write_mark(console, g_strdup_printf("master %u", event->stimulus.master));
    console->master = event->stimulus.master;
    console->has_text = true;
    for (unsigned i = 0; i < event->stimulus.size; i++) {
        char byte = (char)(event->stimulus.value >> 8 * i);
        if (byte && byte != '\r') /* zeros pad a word-sized write */
            console->pending[console->pending_size++] = byte;
        write_pending(console, true);
    }
}

static bool take_events(void *context, const Event *events, size_t count)
{
    Console *console = context;
    for (const Event *event = events; event < events + count; event++) {
        if (event->type == EVENT_GAP)
            write_mark(console, event_text(event));
        else if (event->type == EVENT_STIMULUS && event->stimulus.port == console->port)
            write_stimulus(console, event);
    }
    return spool_flow(console->spool);
}

static bool write_stretch(Analysis *analysis, const Stretch *stretch, Console *console,
                          GError **error)
{
    g_auto(Segment) segment = {0};
    segment_init(&segment, analysis->timeline.trace, stretch->stream, stretch->from, stretch->to,
                 &(SegmentSink){.events = take_events, .context = console});
    for (uint64_t left = stretch->to - stretch->from; !segment_is_done(&segment);
         left -= MIN(left, STEP_SIZE)) {
        if (!segment_step(&segment, STEP_SIZE, error))
            return false;
        progress_advance(analysis->progress, MIN(left, STEP_SIZE));
    }
    write_pending(console, false);
    return true;
}

bool export_console(Analysis *analysis, GArray *scope, unsigned port, const Output *output,
                    GError **error)
{
    Trace *trace = analysis->timeline.trace;
    if (!scope_keep_software(analysis, scope))
        return error_as(error, ERROR_NOT_FOUND,
                        "%s: the range has no ITM or STM trace; check --id and --trace",
                        trace->name);
    scope_expect(analysis, scope);
    g_auto(Spool) spool = spool_start(output);
    Console console = {port, .spool = &spool};
    for (unsigned i = 0; i < scope->len && !spool.error; i++) {
        const Stretch *stretch = &g_array_index(scope, Stretch, i);
        if (scope->len > 1)
            write_mark(&console, stream_name(stretch->stream));
        if (!write_stretch(analysis, stretch, &console, error))
            return false;
    }
    if (!console.has_text)
        log_notice("%s: nothing was written to port %u in the range; choose another with "
                   "--stimulus-port",
                   trace->name, port);
    return spool_finish(&spool, error);
}
