/* The command that lists a store's captures. */
#include <stdio.h>

#include "analysis/answers/captures.h"
#include "base/log.h"
#include "daemon/command.h"

static char *size_text(const json_t *capture, const char *key)
{
    GString *text = g_string_new(NULL);
    g_autofree char *size = g_format_size(json_number_at(capture, key));
    g_string_assign(text, size);
    g_string_replace(text, "\u00A0", " ", 0);
    return g_string_free(text, false);
}

/* In an archive it is always the full name, which shows the appliance. As snprintf(). */
static size_t listed_name(const json_t *capture, char *text, size_t room)
{
    const char *name = json_text_at(capture, "name");
    bool is_short = g_strcmp0(name, json_text_at(capture, "own_name")) == 0;
    return snprintf(text, room, "%s%s%s", is_short ? json_text_at(capture, "appliance") : "",
                    is_short ? "/" : "", name);
}

static void describe_archiving(const json_t *archive, GString *text)
{
    static const char *const figures[][2] = {{"waiting_bytes", "to archive"},
                                             {"lost_bytes", "lost unsent"}};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        g_autofree char *size = size_text(archive, figures[i][0]);
        if (json_number_at(archive, figures[i][0]))
            g_string_append_printf(text, " (%s %s)", size, figures[i][1]);
    }
}

static void print_capture(const json_t *capture, int name_width)
{
    g_autofree char *name = g_malloc(name_width + 1);
    listed_name(capture, name, name_width + 1);
    g_autoptr(GString) remarks =
        g_string_new(json_is_true(json_object_get(capture, "recording")) ? " (recording)" : "");
    describe_archiving(json_object_get(capture, "archive"), remarks);
    g_autofree char *bytes = size_text(capture, "bytes");
    g_autofree char *stored = size_text(capture, "stored_bytes");
    const char *last = json_text_at(capture, "last_time");
    g_autofree char *source = printable_text(json_text_at(capture, "source"));
    printf("%-*s  %10s  %10s  %6" PRId64 "  %-19.19s  %s%s\n", name_width, name, bytes, stored,
           json_number_at(capture, "gaps"), last ? last : "", source, remarks->str);
}

static bool run_list(const Arguments *arguments, GError **error)
{
    bool wants_json;
    if (!arguments_want_json(arguments, &wants_json, error))
        return false;
    g_autoptr(Store) store = store_open(arguments_store(arguments), error);
    json_auto_t *json = store ? captures_json(store, error) : NULL;
    if (!json)
        return false;
    if (wants_json) {
        print_json(json);
        return true;
    }
    const json_t *captures = json_object_get(json, "captures");
    int name_width = strlen("NAME");
    size_t index;
    json_t *capture;
    json_array_foreach (captures, index, capture)
        name_width = MAX(name_width, (int)listed_name(capture, NULL, 0));
    json_t *appliance;
    json_array_foreach (json_object_get(json_object_get(json, "fleet"), "appliances"), index,
                        appliance)
        if (json_text_at(appliance, "problem"))
            log_notice("%s", json_text_at(appliance, "problem"));
    printf("%-*s  %10s  %10s  %6s  %-19s  %s\n", name_width, "NAME", "RECEIVED", "STORED", "GAPS",
           "LAST DATA (UTC)", "SOURCE");
    json_array_foreach (captures, index, capture)
        print_capture(capture, name_width);
    return true;
}

const Command list_command = {
    .name = "list",
    .summary = "List the captures of a store",
    .example = "--store captures --format json",
    .options = (const Option[]){OPTION_TEXT_OR_JSON, {0}},
    .run = run_list,
    .reads_archives = true,
};
