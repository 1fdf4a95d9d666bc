/* A listing for people: an instruction a line, under its function and beside its source line. */
#include <inttypes.h>

#include "analysis/formats/event_text.h"
#include "analysis/formats/format.h"
#include "analysis/listing/listing.h"

enum {
    DISASSEMBLY_WIDTH = 36,
};

typedef struct Text {
    Listing *listing;
    SourcePlace place; /* of the last instruction */
    bool in_routine;   /* no call, return or exception has come since the last heading */
} Text;

static void *text_open(void)
{
    Text *text = g_new0(Text, 1);
    text->listing = listing_new();
    return text;
}

static void text_close(void *state)
{
    listing_free(((Text *)state)->listing);
    g_free(state);
}

/* Names come from files of any origin, and must not steer the terminal. */
static void append_name(GString *out, const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(out, g_unichar_iscntrl(character) ? '?' : character);
    }
}

static bool leaves_routine(const Event *event)
{
    return event->flags & EVENT_TAKEN && event->range.branch >= BRANCH_CALL &&
           event->range.branch <= BRANCH_EXCEPTION_RETURN;
}

static void text_resume(void *state, const Setup *setup, const Context *context, const Event *last)
{
    Text *text = state;
    listing_enter(text->listing, setup, context);
    text->place = (SourcePlace){0};
    text->in_routine = last && !leaves_routine(last);
    for (uint64_t at = last ? last->range.start : 0; last && at < range_end(&last->range);) {
        const ListedInstruction *listed = listing_instruction(text->listing, at, last->range.isa);
        text->place = listed->place;
        at += listed->size;
    }
}

void format_heading(const Setup *setup, GString *out)
{
    g_autofree char *name = stream_name(setup->stream);
    g_string_append(out, "== ");
    append_name(out, name);
    g_string_append_printf(out, ": %s ==\n", setup->unit.protocol->name);
}

static void append_remark(GString *out, size_t line_start, const char *remark)
{
    const size_t column = 33 + DISASSEMBLY_WIDTH;
    size_t width = out->len - line_start;
    g_string_append_printf(out, "%*s", width < column ? (int)(column - width) : 2, "");
    append_name(out, remark);
}

static void append_flags(GString *out, size_t line_start, const Event *event)
{
    if (event->flags & EVENT_UNCOMMITTED)
        append_remark(out, line_start, "(uncommitted)");
    if (event->flags & EVENT_UNSYNCED)
        append_remark(out, line_start, "(unsynced)");
    g_string_append_c(out, '\n');
}

static void append_place(Text *text, GString *out, size_t line_start, SourcePlace place)
{
    if (place.file && (place.line != text->place.line || place.file != text->place.file)) {
        g_autofree char *file = g_path_get_basename(place.file);
        g_autofree char *remark = g_strdup_printf("%s:%d", file, place.line);
        append_remark(out, line_start, remark);
    }
    text->place = place;
}

/* Code with no symbol goes by the address at which it was entered. */
static void append_heading(Text *text, GString *out, const ListedInstruction *listed)
{
    const char *function = listed->place.function;
    if (function && function != text->place.function) {
        append_name(out, function);
        g_string_append(out, ":\n");
    } else if (!function && (text->place.function || !text->in_routine)) {
        g_string_append_printf(out, "0x%" PRIx64 ":\n", listed->address);
    }
    text->in_routine = true;
}

static void add_range(Text *text, const Event *event, GString *out)
{
    const Range *range = &event->range;
    uint64_t address = range->start;
    for (unsigned i = 1; i <= range->count; i++) {
        const ListedInstruction *listed = listing_instruction(text->listing, address, range->isa);
        append_heading(text, out, listed);
        size_t line_start = out->len;
        g_string_append_printf(out, "%10" PRIu64 "  %08" PRIx64 "  %0*x%*s %s", event->offset,
                               address, 2 * listed->size, listed->opcode, 10 - 2 * listed->size, "",
                               listed->disassembly.text);
        if (i == range->count && range->branch != BRANCH_NONE && !(event->flags & EVENT_TAKEN))
            g_string_append(out, " (not taken)");
        if (i == range->count && event->flags & EVENT_TIMED)
            g_string_append_printf(out, " [%u cycles]", event->cycles);
        append_place(text, out, line_start, listed->place);
        append_flags(out, line_start, event);
        address += listed->size;
    }
    text->in_routine = !leaves_routine(event);
}

static void text_add(void *state, const Event *event, GString *out)
{
    Text *text = state;
    if (event->type == EVENT_RANGE) {
        add_range(text, event, out);
        return;
    }
    size_t line_start = out->len;
    g_autofree char *line = event_text(event);
    g_string_append_printf(out, "%10" PRIu64 "  -- %s%s", event->offset,
                           event->type == EVENT_WARNING ? "warning: " : "", line);
    if (event->type == EVENT_PC_SAMPLE && !(event->flags & EVENT_NO_ADDRESS)) {
        const char *function = listing_place(text->listing, event->pc_sample).function;
        if (function)
            append_remark(out, line_start, function);
    }
    append_flags(out, line_start, event);
}

const Format text_format = {text_open, text_close,           text_resume,
                            text_add,  .has_headings = true, .job_size = 16 << 10};
