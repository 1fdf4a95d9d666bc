/* The commands that fill, list and check a store: import, reframe, rename, list, verify and
 * reindex. */
#include <stdio.h>

#include "analysis/answers/captures.h"
#include "base/log.h"
#include "daemon/command.h"
#include "recorder/import.h"
#include "recorder/reframe.h"
#include "storage/bundle.h"
#include "storage/reindex.h"

static bool import_bundle(const Arguments *arguments, GError **error)
{
    for (const Option *option = target_options; option->name; option++)
        if (option_is_given(option, arguments))
            return error_usage(error,
                               "--%s: a bundle describes its own target; correct it afterwards "
                               "with tracekeep attach",
                               option->name);
    g_autoptr(Store) store = store_open_or_create(arguments_store(arguments), error);
    return store && bundle_import(store, arguments->operand, arguments->name, error);
}

static bool run_import(const Arguments *arguments, GError **error)
{
    if (bundle_recognize(arguments->operand))
        return import_bundle(arguments, error);
    ImportOptions options = {.path = arguments->operand,
                             .buffer = arguments->buffer,
                             .wiring = arguments_wiring(arguments),
                             .symfs = arguments->symfs};
    if (!arguments->name)
        return error_usage(error, "import: --name is missing; name the capture");
    if (!arguments_framing(arguments, &options.framing, error))
        return false;
    g_autoptr(Target) target = arguments_target(arguments, error);
    options.target = target;
    return target && import_to_store(&options, arguments_store(arguments), arguments->name, error);
}

const Command import_command = {
    .name = "import",
    .operand = "FILE",
    .summary = "Store a trace file, a perf.data, a snapshot or a bundle as a capture",
    .example = "--name board trace.bin --elf firmware.elf",
    .option_sets = OPTIONS_TARGET,
    .options =
        (const Option[]){
            OPTION_TEXT("name", name, "NAME",
                        "The capture; one that exists is continued after a gap"),
            OPTION_TEXT("buffer", buffer, "NAME", "Only this buffer of a snapshot"),
            OPTION_TEXT("symfs", symfs, "DIR", "Where the files that a perf.data maps are"),
            {0},
        },
    .run = run_import,
};

static bool run_reframe(const Arguments *arguments, GError **error)
{
    ReframeOptions options = {arguments->operand, arguments->name,
                              .wiring = arguments_wiring(arguments)};
    if (!arguments->name)
        return error_usage(error, "reframe: --name is missing; name the new capture");
    if (!arguments_framing(arguments, &options.framing, error))
        return false;
    g_autoptr(Target) target = arguments_target(arguments, error);
    g_autoptr(Store) store = target ? store_open(arguments_store(arguments), error) : NULL;
    options.target = target;
    return store && reframe(store, &options, error);
}

const Command reframe_command = {
    .name = "reframe",
    .operand = "NAME",
    .summary = "Copy a capture that was made with the wrong pins, width or framing",
    .example = "board --name board-2 --port 4",
    .option_sets = OPTIONS_TARGET,
    .options = (const Option[]){OPTION_TEXT("name", name, "NAME", "The new capture"), {0}},
    .run = run_reframe,
};

static bool run_rename(const Arguments *arguments, GError **error)
{
    if (!arguments->name)
        return error_usage(error, "rename: --name is missing; give the new name");
    g_autoptr(Store) store = store_open(arguments_store(arguments), error);
    g_autoptr(CaptureInfo) capture =
        store ? store_find_capture(store, arguments->operand, error) : NULL;
    return capture && store_rename_capture(store, capture, arguments->name, error);
}

const Command rename_command = {
    .name = "rename",
    .operand = "NAME",
    .summary = "Give a capture another name",
    .example = "board --name monday",
    .options = (const Option[]){OPTION_TEXT("name", name, "NAME", "The new name"), {0}},
    .run = run_rename,
};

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

static bool run_verify(const Arguments *arguments, GError **error)
{
    g_autoptr(Store) store = store_open(arguments_store(arguments), error);
    g_auto(Verdict) verdict = {0};
    if (!store || !captures_verify(store, &verdict, error))
        return false;
    unsigned count = verdict.problems->len;
    printf("captures: %" PRIu64 ", packs: %" PRIu64 ", chunks: %" PRIu64 ", images: %" PRIu64
           ", problems: %u\n",
           verdict.captures, verdict.packs, verdict.chunks, verdict.images, count);
    for (unsigned i = 1; i < count; i++)
        log_notice("%s", (const char *)verdict.problems->pdata[i - 1]);
    return !count || error_fail(error, "%s", (const char *)verdict.problems->pdata[count - 1]);
}

const Command verify_command = {
    .name = "verify",
    .summary = "Check every stored byte against its checksum and the index",
    .example = "--store captures",
    .run = run_verify,
    .reads_archives = true,
};

static bool run_reindex(const Arguments *arguments, GError **error)
{
    Rebuilt rebuilt;
    if (!store_reindex(arguments_store(arguments), &rebuilt, error))
        return false;
    printf("captures: %" PRIu64 ", packs: %" PRIu64 "\n", rebuilt.captures, rebuilt.packs);
    return true;
}

const Command reindex_command = {
    .name = "reindex",
    .summary = "Rebuild a lost or damaged index from the packs",
    .example = "--store captures",
    .run = run_reindex,
};
