/* Several threads print exactly what one does, whatever the job size and however bad the trace. */
#include "analysis/report/report.h"
#include "analysis/report/split.h"
#include "decode/target/target_options.h"
#include "recorder/import.h"
#include "tests/support/check.h"

static bool digest(void *checksum, const void *bytes, size_t size, GError **error G_GNUC_UNUSED)
{
    g_checksum_update(checksum, bytes, (gssize)size);
    return true;
}

static void compare(Trace *trace, const StreamInfo *stream, const Format *format, Filter filter,
                    uint64_t job_size, SplitOutcome *outcome)
{
    g_autoptr(GChecksum) alone = g_checksum_new(G_CHECKSUM_MD5);
    ReportOptions options = {{stream->buffer, stream->id}, filter, format, .threads = 1};
    const Setup *setup = trace_setup(trace, stream, 0, NULL);
    if (!setup->unit.protocol || !setup->unit.protocol->no_sync_advice ||
        !report_decode(trace, &options, &(Output){digest, alone}, NULL))
        return;

    g_autoptr(GChecksum) together = g_checksum_new(G_CHECKSUM_MD5);
    Output output = {digest, together};
    g_auto(Printer) printer = {0};
    printer_init(&printer, &filter, format);
    printer_enter(&printer, setup, &(Context){0});
    assert_succeeds(printer_write(&printer, &output, &error));
    assert_succeeds(split_decode(trace, setup, &printer, &(SplitOptions){3, job_size, &output},
                                 outcome, &error));
    assert_string_equal(g_checksum_get_string(together), g_checksum_get_string(alone));
}

static SplitOutcome compare_all(const char *path, const Target *target, Framing framing,
                                Filter filter)
{
    g_autoptr(Trace) trace =
        import_to_trace(&(ImportOptions){.path = path, .target = target, .framing = framing}, NULL);
    assert_non_null(trace);
    SplitOutcome outcome = {0};
    for (unsigned i = 0; i < trace->streams->len; i++) {
        compare(trace, trace->streams->pdata[i], &jsonl_format, filter, 997, &outcome);
        compare(trace, trace->streams->pdata[i], &text_format, filter, 3001, &outcome);
    }
    assert_true(outcome.jobs > 3);
    print_message("# %s: %u of %u jobs repeated\n", path, (unsigned)outcome.jobs_repeated,
                  (unsigned)outcome.jobs);
    return outcome;
}

static Target *demo_target(void)
{
    g_autofree char *elf = source_path("recorder/demo/demo.elf");
    Target *target = target_new();
    assert_succeeds(target_parse_elf(target, elf, &error));
    assert_succeeds(target_parse_trace(target, "2=etmv4", &error));
    return target;
}

static void a_sound_trace_seldom_needs_a_job_twice(void **state G_GNUC_UNUSED)
{
    g_autofree char *path = source_path("recorder/demo/demo.tpiu");
    g_autoptr(Target) target = demo_target();
    compare_all(path, target, FRAMING_TPIU, (Filter){.from = 5000, .to = 25000});

    /* To the end, since the few jobs that look past a range's end may all be repeated. */
    SplitOutcome outcome =
        compare_all(path, target, FRAMING_TPIU, (Filter){.from = 290000, .to = UINT64_MAX});
    assert_in_range(outcome.jobs_repeated, 0, outcome.jobs / 20);
}

/* Only the first sync is followed by an address, so no run-up from a later one finds the PC. */
static void a_wrong_assumption_is_put_right(void **state)
{
    static const uint8_t sync_and_info[] = {[11] = 0x80, 0x01, 0x00};
    static const uint8_t address_0_in_t32[] = {0x83, 0, 0, 0, 0, 0};
    static const uint8_t branch_to_itself[] = {0xFE, 0xE7};
    uint8_t atoms[1500];
    memset(atoms, 0xD4, sizeof atoms);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    for (int i = 0; i < 20; i++) {
        g_byte_array_append(bytes, sync_and_info, sizeof sync_and_info);
        g_byte_array_append(bytes, address_0_in_t32, i ? 0 : sizeof address_0_in_t32);
        g_byte_array_append(bytes, atoms, sizeof atoms);
    }
    g_autofree char *path = g_build_filename(*state, "etm.bin", NULL);
    assert_succeeds(g_file_set_contents(path, (char *)bytes->data, bytes->len, &error));
    g_autoptr(Target) target = target_new();
    g_autoptr(GBytes) code = g_bytes_new_static(branch_to_itself, sizeof branch_to_itself);
    assert_succeeds(target_parse_trace(target, "1=etmv4", &error));
    assert_succeeds(image_spec_load(target_add_image(target, IMAGE_RAW, "code", 0), code, &error));
    g_autoptr(Trace) trace = import_to_trace(
        &(ImportOptions){.path = path, .target = target, .framing = FRAMING_NONE}, NULL);

    /* A job of this size also makes more text than a worker holds. */
    SplitOutcome outcome = {0};
    compare(trace, trace->streams->pdata[0], &jsonl_format, FILTER_NOTHING, 8000, &outcome);
    assert_int_equal(outcome.jobs, 4);
    assert_int_equal(outcome.jobs_repeated, 3);
}

static void a_damaged_trace_with_and_without_a_filter(void **state)
{
    g_autofree char *demo = source_path("recorder/demo/demo.tpiu");
    gsize size;
    g_autofree char *bytes = g_bytes_unref_to_data(file_read(demo), &size);
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    size = 60000;
    for (int i = 0; i < 150; i++)
        bytes[g_rand_int_range(random, 0, (int)size) | 1] = (char)g_rand_int(random);
    g_autofree char *path = g_build_filename(*state, "damaged.tpiu", NULL);
    assert_succeeds(g_file_set_contents(path, bytes, (gssize)size, &error));
    g_autoptr(Target) target = demo_target();
    Filter handlers = {.to = UINT64_MAX, .context = {.el = 3, .known = CONTEXT_EL}};
    compare_all(path, target, FRAMING_TPIU, FILTER_NOTHING);
    compare_all(path, target, FRAMING_TPIU, handlers);
}

static void real_traces_of_every_protocol(void **state G_GNUC_UNUSED)
{
    const char *const names[] = {"bugfix-exact-match", "juno_r1_1", "TC2", "tc2-ptm-rstk-t32"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *snapshots = corpus_path("snapshots");
        g_autofree char *path = g_build_filename(snapshots, names[i], NULL);
        g_autoptr(Target) target = target_new();
        compare_all(path, target, FRAMING_AUTO, (Filter){.to = 60000});
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_trace_seldom_needs_a_job_twice),
        scratch_test(a_damaged_trace_with_and_without_a_filter),
        scratch_test(a_wrong_assumption_is_put_right),
        cmocka_unit_test(real_traces_of_every_protocol),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
