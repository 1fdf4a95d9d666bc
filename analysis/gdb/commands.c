#include "analysis/gdb/commands.h"

#include <inttypes.h>

#include "analysis/formats/event_text.h"
#include "analysis/gdb/callers.h"
#include "analysis/stacks/backtrace.h"
#include "base/text.h"

typedef struct Request {
    Travel *travel;
    Analysis *analysis;
    const char *argument;
    GString *answer;
} Request;

typedef struct MonitorCommand {
    const char *name;
    const char *argument; /* NULL if it takes none */
    const char *help;
    bool (*run)(const Request *request, GError **error);
} MonitorCommand;

void commands_append_line(GString *answer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = printable_text(text);
    g_string_append_printf(answer, "%s\n", line);
}

static bool show_position(const Request *request, GError **error)
{
    const Playhead *head = &request->travel->current->head;
    const Event *event = playhead_event(head);
    uint64_t time;
    if (!playhead_time(head, &time, error))
        return false;
    g_autofree char *name = stream_name(head->reel->stream);
    g_autoptr(GString) details = g_string_new(NULL);
    if (event->type == EVENT_RANGE)
        g_string_append_printf(details, " %s", isa_name(event->range.isa));
    Context context = excerpt_context(head->excerpt, head->index);
    context_describe(&context, details);
    if (time)
        g_string_append_printf(details, ", after timestamp %" PRIu64, time);
    commands_append_line(request->answer, "Position %s of %s (thread %u): pc 0x%" PRIx64 "%s",
                         position_text(playhead_position(head)).text, name,
                         travel_number(request->travel, request->travel->current),
                         playhead_pc(head), details->str);
    if (event->type == EVENT_EXCEPTION) {
        g_autofree char *text = event_text(event);
        commands_append_line(request->answer, "Next comes %s", text);
    }
    if (event->flags & EVENT_UNCOMMITTED)
        commands_append_line(request->answer, "It was still speculative when the trace broke off.");
    return true;
}

static bool show_stack(const Request *request, GError **error)
{
    json_auto_t *backtrace = callers_at(request->analysis, &request->travel->current->head, error);
    if (backtrace)
        backtrace_describe(backtrace, request->answer);
    return backtrace != NULL;
}

/* No packet tells GDB that a core has moved while it is stopped. */
static bool go(const Request *request, GError **error)
{
    Goal goal;
    if (!goal_parse("monitor goto", request->argument, &goal, error) ||
        !travel_goto(request->travel, goal, error) || !show_position(request, error))
        return false;
    commands_append_line(
        request->answer,
        "GDB shows the old place until you type: maintenance flush register-cache");
    return true;
}

static bool show_help(const Request *request, GError **error);

static const MonitorCommand commands[] = {
    {"stack", NULL, "The call stack, as rebuilt from the trace", show_stack},
    {"position", NULL, "Where this core is in its trace", show_position},
    {"goto", "PLACE", "Jump to start, end, fault (the last one) or a position", go},
    {"help", NULL, "This list", show_help},
};

static bool show_help(const Request *request, GError **error G_GNUC_UNUSED)
{
    for (const MonitorCommand *each = commands; each < commands + G_N_ELEMENTS(commands); each++) {
        g_autofree char *usage = g_strjoin(" ", each->name, each->argument, NULL);
        commands_append_line(request->answer, "monitor %-12s %s", usage, each->help);
    }
    return true;
}

bool commands_run(Travel *travel, Analysis *analysis, const char *line, GString *answer,
                  GError **error)
{
    g_autofree char *copy = g_strdup(line);
    g_auto(GStrv) words = g_strsplit_set(*g_strstrip(copy) ? copy : "help", " \t", 2);
    for (const MonitorCommand *each = commands; each < commands + G_N_ELEMENTS(commands); each++) {
        if (g_ascii_strcasecmp(each->name, words[0]) != 0)
            continue;
        if (!each->argument != !words[1])
            return error_usage(error, "monitor %s: it takes %s argument; see monitor help",
                               each->name, each->argument ? "one" : "no");
        return each->run(
            &(Request){travel, analysis, words[1] ? g_strchug(words[1]) : NULL, answer}, error);
    }
    return error_usage(error, "monitor %s: no such command; see monitor help", words[0]);
}
