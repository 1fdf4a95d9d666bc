/* The commands that make a capture from what is recorded already: import and reframe. */
#include "recorder/import.h"
#include "daemon/command.h"
#include "recorder/reframe.h"
#include "storage/bundle.h"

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
