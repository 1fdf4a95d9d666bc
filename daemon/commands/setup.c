/* The command that programs a target's trace hardware, or prints a script that does. */
#include <stdio.h>

#include "daemon/setup.h"
#include "recorder/description.h"
#include "recorder/setup/apply.h"
#include "recorder/setup/script.h"

typedef struct Outcome {
    Target *target;
    char *options;
} Outcome;

static void take_description(void *context, const SetupPlan *plan, const uint32_t *values)
{
    Outcome *outcome = context;
    g_autoptr(Target) description = plan_description(plan, values);
    target_override(outcome->target, description);
    outcome->options = plan_options(plan, values);
}

/* Asked before the target is touched, since that would spoil what the recorder is storing. */
static bool check_capture_is_free(Store *store, const char *name, GError **error)
{
    g_autoptr(CaptureInfo) capture = store_find_capture(store, name, NULL);
    return !capture || !capture->recording ||
           error_fail(error,
                      "capture '%s': a recorder is writing it; stop that one first, or start it "
                      "with --openocd and these options",
                      name);
}

static bool store_description(Store *store, const char *name, Target *target, GError **error)
{
    g_autoptr(CaptureInfo) capture = store_find_capture(store, name, NULL);
    WriterOptions options = {.name = name, .source = capture ? capture->source : "setup"};
    g_autoptr(Writer) writer = writer_open(store, &options, error);
    return writer && describe_capture(store, writer, target, error) && writer_finish(writer, error);
}

static bool program_target(const Arguments *arguments, const SetupPlan *plan, Target *target,
                           GError **error)
{
    const char *name = arguments->name;
    g_autoptr(Openocd) openocd = openocd_new(arguments->openocd, error);
    if (!openocd || (name && !capture_name_check(name, error)))
        return false;
    g_autoptr(Store) store = name ? store_open_or_create(arguments_store(arguments), error) : NULL;
    if (name && (!store || !check_capture_is_free(store, name, error)))
        return false;
    Outcome outcome = {.target = target};
    bool applied = plan_apply(plan, openocd, take_description, &outcome, error);
    if (applied)
        puts(outcome.options);
    g_free(outcome.options);
    return applied && (!name || store_description(store, name, target, error));
}

static bool run_setup(const Arguments *arguments, GError **error)
{
    if (!arguments->openocd == !arguments->script)
        return error_usage(error, "setup: it either programs a target or prints a script; give "
                                  "--openocd HOST:PORT, or --script openocd or gdb");
    if (arguments->script && (arguments->name || arguments->store))
        return error_usage(error, "--script: it reads nothing back to store; leave out --store and "
                                  "--name, and record with the options that the script prints");
    if (arguments->store && !arguments->name)
        return error_usage(error, "setup: --name is missing; name the capture to describe");
    g_autoptr(Target) target = arguments_target(arguments, error);
    g_autoptr(SetupPlan) plan = target ? setup_plan_of(arguments, target, error) : NULL;
    if (!plan)
        return false;
    if (arguments->openocd)
        return program_target(arguments, plan, target, error);
    g_autofree char *script = plan_script(plan, arguments->script, error);
    if (script)
        fputs(script, stdout);
    return script != NULL;
}

const Command setup_command = {
    .name = "setup",
    .summary = "Program a target's trace hardware through OpenOCD, or print a script that does",
    .example = "--openocd localhost:6666 --chip stm32h7 --width 4 --timestamps --name board",
    .option_sets = OPTIONS_SETUP,
    .options =
        (const Option[]){
            OPTION_TEXT("name", name, "NAME", "Store what is read back as this capture's target"),
            OPTION_TEXT("script", script, "LANGUAGE", "Only print a script, for openocd or gdb"),
            OPTION_LIST("elf", elf, "FILE[@OFFSET]",
                        "Names of functions and variables; repeatable"),
            OPTION_TEXT("core", core, "NAME", "With no recipe: the core, such as cortex-m33"),
            OPTION_TEXT("cpu-hz", cpu_hz, "N", "The core's clock"),
            OPTION_TEXT("timestamp-hz", timestamp_hz, "N", "The timestamp clock"),
            OPTION_TEXT("baud", baud, "N", "Set up SWO at this rate"),
            OPTION_FLAG("manchester", manchester, "Make it Manchester-coded, not NRZ"),
            {0},
        },
    .run = run_setup,
};
