/* The command that records one source. */
#include "analysis/index/keeper.h"
#include "daemon/run.h"

static bool run_record(const Arguments *arguments, GError **error)
{
    if (!arguments->name || !arguments->source)
        return error_usage(error, "record: --%s is missing; see tracekeep record --help",
                           arguments->name ? "source" : "name");
    Run run = {0};
    run_init(&run);
    Post *post = post_new(arguments, error);
    bool started = post && post_start(run_add_post(&run, post), run.station, error);

    /* A job that ends is left to the index command, or to the next server. */
    g_autoptr(IndexKeeper) keeper =
        started && !arguments->once && !g_str_has_prefix(arguments->source, "file:")
            ? index_keeper_start(arguments_store(arguments), arguments->name)
            : NULL;
    if (started)
        g_main_loop_run(run.loop);
    return run_finish(&run, started, error);
}

const Command record_command = {
    .name = "record",
    .summary = "Record one source into a capture",
    .example = "--name board --source orbtrace --elf firmware.elf --max-size 10G --pin-on fault",
    .option_sets = OPTIONS_SOURCE | OPTIONS_TARGET | OPTIONS_SETUP,
    .run = run_record,
};
