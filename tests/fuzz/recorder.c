/* Files that describe a trace or a chip. */
#include "recorder/perf/perf.h"
#include "recorder/setup/request.h"
#include "recorder/setup/script.h"
#include "recorder/snapshot.h"
#include "recorder/triggers/trigger.h"
#include "tests/fuzz/files.h"
#include "tests/fuzz/targets.h"
#include "tests/support/check.h"

/* What an import stores must be a description that a decode can read. */
static void check_description(const Target *target)
{
    g_autofree char *text = target_to_text(target);
    g_autoptr(GError) error = NULL;
    g_autoptr(Target) read = target_from_texts((char *[]){text, NULL}, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(read->units->len, ==, target->units->len);
    g_assert_cmpuint(read->images->len, ==, target->images->len);
}

static bool count_bytes(void *total, const char *buffer G_GNUC_UNUSED, int id,
                        const uint8_t *bytes G_GNUC_UNUSED, size_t size,
                        GError **error G_GNUC_UNUSED)
{
    g_assert_true(id >= 0 && id < TRACE_ID_COUNT);
    *(size_t *)total += size;
    return true;
}

static bool check_mark(void *total G_GNUC_UNUSED, const char *buffer G_GNUC_UNUSED,
                       const Mark *mark, GError **error G_GNUC_UNUSED)
{
    g_assert_cmpuint(mark->reason, <, GAP_REASON_COUNT);
    return true;
}

/* The input is the file. It may map /demo.elf. */
static void fuzz_perf(const uint8_t *bytes, size_t size)
{
    g_autoptr(FuzzDirectory) directory = fuzz_directory_new();
    g_autofree char *path = fuzz_write(directory, "perf.data", bytes, size);
    g_autofree char *symfs = source_path("recorder/demo");
    g_autoptr(Target) given = target_new();
    g_autoptr(Target) target = target_new();
    GError *error = NULL;
    g_autoptr(Perf) perf = perf_open(path, symfs, given, target, &error);
    if (!fuzz_went_well(perf, &error))
        return;
    check_description(target);
    size_t total = 0;
    Destination counter = {&total, .append = count_bytes, .mark = check_mark};
    g_assert_true(perf_read_trace(perf, NULL, &counter, NULL));
    g_assert_cmpuint(total, <, size); /* none is invented, or given twice */
}

/* The input's parts are these files. */
static void fuzz_snapshot(const uint8_t *bytes, size_t size)
{
    static const char *const names[] = {"snapshot.ini", "trace.ini", "a.ini",
                                        "b.ini",        "c.ini",     "data.bin"};
    g_autoptr(FuzzDirectory) directory = fuzz_directory_new();
    g_auto(GStrv) parts = fuzz_parts(bytes, size, G_N_ELEMENTS(names));
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        g_free(fuzz_write(directory, names[i], parts[i], strlen(parts[i])));
    g_autoptr(Target) target = target_new();
    g_autoptr(GArray) buffers = trace_buffers_new();
    GError *error = NULL;
    if (!fuzz_went_well(snapshot_read(directory, true, target, buffers, &error), &error))
        return;
    check_description(target);
    for (unsigned i = 0; i < buffers->len; i++)
        for (char **path = g_array_index(buffers, TraceBuffer, i).paths; *path; path++)
            g_assert_true(g_str_has_prefix(*path, directory) && !strstr(*path, "/../"));
}

static void plan_with(const SetupRequest *request, const Target *target)
{
    GError *error = NULL;
    g_autoptr(SetupPlan) plan = setup_plan(request, target, &error);
    if (!fuzz_went_well(plan, &error))
        return;
    for (unsigned i = 0; i < plan->steps->len; i++) {
        const char *text = g_array_index(plan->steps, Step, i).text;
        g_assert_true(!text || !strpbrk(text, "\"%$\\[]{}\n"));
    }
    g_autofree char *tcl = plan_script(plan, "openocd", NULL);
    g_assert_nonnull(tcl);
    g_autofree char *gdb = plan_script(plan, "gdb", &error);
    fuzz_went_well(gdb, &error);
}

/* The input is a chip's recipe, and then a trigger's causes, one to a line. */
static void fuzz_recipe(const uint8_t *bytes, size_t size)
{
    g_autoptr(FuzzDirectory) directory = fuzz_directory_new();
    g_auto(GStrv) parts = fuzz_parts(bytes, size, 2);
    g_autofree char *chip = fuzz_write(directory, "chip.ini", parts[0], strlen(parts[0]));
    g_autoptr(Target) target = target_new();
    target->cpu_hz = 64000000;
    plan_with(
        &(SetupRequest){chip, .width = (char *)"4", .trigger = (char *)"0x100", .timestamps = true},
        target);
    plan_with(&(SetupRequest){chip, .baud = (char *)"2M", .exceptions = true}, target);
    plan_with(&(SetupRequest){chip, .range = (char *[]){(char *)"0x100..0x200", NULL}}, target);

    g_auto(GStrv) causes = g_strsplit(g_strchomp(parts[1]), "\n", 0);
    g_autoptr(Watchlist) list = watchlist_new();
    GError *error = NULL;
    if (fuzz_went_well(watchlist_add(list, "a", &(TriggerText){.causes = causes}, target, &error),
                       &error))
        g_assert_cmpuint(list->causes->len, ==, g_strv_length(causes));
}

const FuzzTarget recorder_targets[] = {
    {"perf", fuzz_perf},
    {"recipe", fuzz_recipe},
    {"snapshot", fuzz_snapshot},
    {0},
};
