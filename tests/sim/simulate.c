/* The simulated target's command line; see docs/reference/simulator.md. */
#include <errno.h>
#include <string.h>

#include "tests/sim/annotate.h"
#include "tests/sim/calls.h"
#include "tests/sim/qemu_log.h"
#include "tests/sim/random/board.h"
#include "tests/sim/target.h"

#define USAGE "import < QEMU-LOG > EXECUTION | encode ELF EXECUTION DIRECTORY | random DIRECTORY"

enum {
    MOST_CORES = 16
};

typedef struct Options {
    char *core;
    Unit unit; /* only the fields that options set */
    int cores;
    int steps;
} Options;

static bool import(GError **error)
{
    g_autoptr(Execution) execution = qemu_log_read(stdin, error);
    if (!execution)
        return false;
    execution_print(execution, stdout);
    return fflush(stdout) == 0 || error_errno(error, errno, "standard output");
}

static bool write_capture(const Board *board, const char *directory, GError **error)
{
    return target_trace(board, directory, error) && target_write_truth(board, directory, error);
}

static bool encode(const Unit *unit, const char *elf_path, const char *execution_path,
                   const char *directory, GError **error)
{
    if (!unit->m_profile)
        return error_usage(error, "--core: QEMU's runs are of the M profile; try \"random\"");

    g_autoptr(Program) program = program_open(elf_path, error);
    g_autoptr(Execution) execution = program ? execution_read(execution_path, error) : NULL;
    if (!execution || !annotate_execution(execution, program, error))
        return false;

    g_autoptr(Etm) etm = etm_new(unit, execution, error);
    Board board = {
        .etms = &etm, .cores = 1, .segments = program_segments(program), .has_itm = true};
    if (!etm)
        return false;
    etm->truth->calls = calls_describe(execution, program, error);
    return etm->truth->calls && write_capture(&board, directory, error);
}

static bool invent(const Unit *unit, const Options *options, const char *directory, GError **error)
{
    if (options->cores < 1 || options->cores > MOST_CORES || options->steps < 1)
        return error_usage(error, "--cores is 1 to %d, and --steps at least 1", MOST_CORES);

    g_autoptr(RandomBoard) made = random_board_new(unit, options->cores, options->steps, error);
    return made && write_capture(&made->board, directory, error);
}

static bool parse(Options *options, int *argc, char ***argv, GError **error)
{
    Unit *unit = &options->unit;
    const GOptionEntry entries[] = {
        {"core", 0, 0, G_OPTION_ARG_STRING, &options->core, "The core (cortex-m7)", "NAME"},
        {"control", 0, 0, G_OPTION_ARG_INT, &unit->control, "TRCCONFIGR or ETMCR", "N"},
        {"trcconfigr", 0, 0, G_OPTION_ARG_INT, &unit->control, "The same as --control", "N"},
        {"sync-period", 0, 0, G_OPTION_ARG_INT, &unit->sync_period, "Bytes between A-syncs (1024)",
         "N"},
        {"cycle-threshold", 0, 0, G_OPTION_ARG_INT, &unit->cycle_threshold,
         "The fewest cycles that ETMv4 counts (16)", "N"},
        {"overflows", 0, 0, G_OPTION_ARG_INT, &unit->overflows, "Overflows to inject", "N"},
        {"misspeculate", 0, 0, G_OPTION_ARG_NONE, &unit->misspeculate,
         "Trace some things that are then corrected or cancelled", NULL},
        {"avoid-opencsd-faults", 0, 0, G_OPTION_ARG_NONE, &unit->avoid_opencsd_faults,
         "Keep to what libopencsd can follow", NULL},
        {"seed", 0, 0, G_OPTION_ARG_INT, &unit->seed, "For all that is left to chance", "N"},
        {"cores", 0, 0, G_OPTION_ARG_INT, &options->cores, "Cores that run a random program (1)",
         "N"},
        {"steps", 0, 0, G_OPTION_ARG_INT, &options->steps, "The length of its run (100000)", "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(USAGE);

    g_option_context_add_main_entries(context, entries, NULL);
    return g_option_context_parse(context, argc, argv, error);
}

static bool run(int argc, char **argv, GError **error)
{
    Options options = {.unit.sync_period = 1024, .cores = 1, .steps = 100000};
    if (!parse(&options, &argc, &argv, error))
        return false;

    g_autofree char *core = options.core;
    const Unit *model = unit_find(core ? core : "cortex-m7", error);
    if (!model)
        return false;

    Unit unit = *model;
    unit.control |= options.unit.control;
    unit.sync_period = options.unit.sync_period;
    if (options.unit.cycle_threshold > 0)
        unit.cycle_threshold = options.unit.cycle_threshold;
    unit.overflows = options.unit.overflows;
    unit.misspeculate = options.unit.misspeculate;
    unit.avoid_opencsd_faults = options.unit.avoid_opencsd_faults;
    unit.seed = options.unit.seed;
    if (argc == 2 && strcmp(argv[1], "import") == 0)
        return import(error);
    if (argc == 5 && strcmp(argv[1], "encode") == 0)
        return encode(&unit, argv[2], argv[3], argv[4], error);
    if (argc == 3 && strcmp(argv[1], "random") == 0)
        return invent(&unit, &options, argv[2], error);
    return error_usage(error, "usage: " USAGE);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (run(argc, argv, &error))
        return 0;
    g_printerr("simulate: %s\n", error->message);
    return 1;
}
