/* The commands that say something about a capture, or take it back. */
#include <stdio.h>

#include "analysis/stacks/backtrace.h"
#include "base/log.h"
#include "daemon/input.h"
#include "recorder/triggers/follower.h"

#define POINT_OPTIONS                                                                   \
    OPTION_TEXT("time", since, "TIME", "Such as 2030-01-31T14:00:00 (default: now)"),   \
        OPTION_TEXT("offset", from, "OFFSET", "Or at this byte of the stream of --id"), \
        OPTION_TEXT("id", id, "ID", "The trace ID"),                                    \
        OPTION_TEXT("buffer", buffer, "NAME", "Its buffer, in a snapshot"),             \
        OPTION_TEXT("text", text, "TEXT", "What to remember about it")
#define NOTE_OPTION OPTION_TEXT("note", note, "N", "Its number, as tracekeep notes lists it")

/* Takes the note, and prints its number. */
static bool report(json_t *note)
{
    json_auto_t *owned = note;
    if (!note)
        return false;
    const json_t *pin = json_object_get(note, "pin");
    if (json_is_true(json_object_get(pin, "shortened")))
        log_notice("the pin: shortened to fit its budget; unpin others, or raise pinned-size");
    if (json_is_false(json_object_get(pin, "holds_trace")))
        log_notice("the pin: no trace from that time is stored so far; see tracekeep list");
    printf("%" PRId64 "\n", json_number_at(note, "id"));
    return true;
}

static bool add_at_point(const Arguments *arguments, const Window *window, GError **error)
{
    g_auto(Input) input = {0};
    g_auto(Point) point = {0};
    if (!input_open_capture(&input, arguments, error))
        return false;
    Timeline timeline = input_timeline(&input);
    PointText text = {arguments->from,
                      arguments->from || arguments->since ? arguments->since : "now"};
    return point_parse(&timeline, &input.streams, text, &point, error) &&
           report(window ? annotate_pin(&timeline, &point, arguments->text, *window, error)
                         : annotate_bookmark(&timeline, &point, arguments->text, error));
}

static bool run_pin(const Arguments *arguments, GError **error)
{
    Window window;
    return window_parse(arguments->trigger.before, arguments->trigger.after, &window, error) &&
           add_at_point(arguments, &window, error);
}

const Command pin_command = {
    .name = "pin",
    .operand = "NAME",
    .summary = "Keep the trace around a moment, whatever retention deletes",
    .example = "board --before 1min --text 'the pump stalled'",
    .options =
        (const Option[]){POINT_OPTIONS,
                         OPTION_TEXT("before", trigger.before, "TIME",
                                     "How much to keep before it (default: 10s)"),
                         OPTION_TEXT("after", trigger.after, "TIME", "And after it (default: 2s)"),
                         {0}},
    .run = run_pin,
};

static bool run_bookmark(const Arguments *arguments, GError **error)
{
    return add_at_point(arguments, NULL, error);
}

const Command bookmark_command = {
    .name = "bookmark",
    .operand = "NAME",
    .summary = "Mark a moment with a note, without keeping its trace",
    .example = "board --id 2 --offset 150000 --text 'slow path'",
    .options = (const Option[]){POINT_OPTIONS, {0}},
    .run = run_bookmark,
};

static void print_note(const json_t *note)
{
    const json_t *pin = json_object_get(note, "pin");
    const char *state = json_is_true(json_object_get(pin, "shortened")) ? "shortened"
                        : pin                                           ? "yes"
                        : json_object_get(note, "refused")              ? "refused"
                                                                        : "no";
    const char *cause = json_text_at(note, "cause");
    const char *time = json_text_at(note, "time");
    const char *text = json_text_at(note, "text");
    g_autofree char *kind = printable_text(cause ? cause : json_text_at(note, "type"));
    g_autofree char *shown = printable_text(text ? text : "");
    printf("%4" PRId64 "  %-19.19s  %-9s  %-9s  %s", json_number_at(note, "id"), time ? time : "",
           kind, state, shown);
    if (json_number_at(note, "count") > 1)
        printf(" (seen %" PRId64 " times)", json_number_at(note, "count"));
    putchar('\n');
    g_autoptr(GString) stack = g_string_new(NULL);
    const json_t *violation = json_object_get(note, "violation");
    if (violation)
        backtrace_describe(json_object_get(violation, "stack"), stack);
    fputs(stack->str, stdout);
}

static bool run_notes(const Arguments *arguments, GError **error)
{
    bool wants_json;
    g_auto(Input) input = {0};
    if (!arguments_want_json(arguments, &wants_json, error) ||
        !input_open_capture(&input, arguments, error))
        return false;
    Timeline timeline = input_timeline(&input);
    json_auto_t *json = annotations_json(&timeline, error);
    if (json && wants_json)
        print_json(json);
    if (!json || wants_json)
        return json != NULL;
    printf("NOTE  %-19s  %-9s  %-9s  TEXT\n", "TIME (UTC)", "KIND", "PINNED");
    const json_t *notes = json_object_get(json, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        print_note(json_array_get(notes, i));
    return true;
}

const Command notes_command = {
    .name = "notes",
    .operand = "NAME",
    .summary = "List a capture's triggers, pins, bookmarks and attached firmware",
    .example = "board --format json",
    .options = (const Option[]){OPTION_TEXT_OR_JSON, {0}},
    .run = run_notes,
    .reads_archives = true,
};

static bool run_unpin(const Arguments *arguments, GError **error)
{
    g_auto(Input) input = {0};
    if (!arguments->note)
        return error_usage(error, "unpin: --note is missing; see tracekeep notes");
    if (!input_open_capture(&input, arguments, error))
        return false;
    Timeline timeline = input_timeline(&input);
    json_auto_t *note = annotate_unpin(&timeline, arguments->note, error);
    return note != NULL;
}

const Command unpin_command = {
    .name = "unpin",
    .operand = "NAME",
    .summary = "Let retention delete what a note has pinned",
    .example = "board --note 3",
    .options = (const Option[]){NOTE_OPTION, {0}},
    .run = run_unpin,
};

static bool run_delete(const Arguments *arguments, GError **error)
{
    g_auto(Input) input = {0};
    if (!arguments->note == !arguments->all)
        return error_usage(error,
                           "delete: it takes one note or all of a capture; give --note N or --all");
    if (!input_open_on_disk(&input, arguments, error))
        return false;
    if (arguments->all)
        return store_delete_capture(input.store, input.capture, error);
    Timeline timeline = input_timeline(&input);
    json_auto_t *note = annotate_delete(&timeline, arguments->note, error);
    return note != NULL;
}

const Command delete_command = {
    .name = "delete",
    .operand = "NAME",
    .summary = "Delete a note, or a whole capture",
    .example = "board --all",
    .options = (const Option[]){NOTE_OPTION,
                                OPTION_FLAG("all", all, "The capture, pinned trace included"),
                                {0}},
    .run = run_delete,
};

static bool run_attach(const Arguments *arguments, GError **error)
{
    g_auto(Input) input = {0};
    g_auto(Period) period = {0};
    if (!input_open_capture(&input, arguments, error) ||
        !input_period(&input, arguments, &period, error))
        return false;
    Timeline timeline = input_timeline(&input);
    if (target_is_empty(input.target) == !arguments->rebuilt)
        return error_usage(
            error,
            "attach: it takes a description or the rebuilt files; give --elf FILE or --rebuilt");
    return arguments->rebuilt ? follower_request_switch(&timeline, error)
                              : report(annotate_firmware(&timeline, &period, input.target, error));
}

const Command attach_command = {
    .name = "attach",
    .operand = "NAME",
    .summary = "Give a capture, or a part of it, other firmware or a corrected description",
    .example = "board --elf new.elf --since now",
    .option_sets = OPTIONS_INPUT | OPTIONS_RANGE | OPTIONS_TARGET,
    .options = (const Option[]){OPTION_FLAG(
                                    "rebuilt", rebuilt,
                                    "Have a recorder with --follow-elf take its rebuilt files now"),
                                {0}},
    .run = run_attach,
};
