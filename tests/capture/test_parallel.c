/* Pins to bytes, against a model of the port. */
#include "capture/pins/parallel/parallel.h"
#include "tests/capture/harvest.h"
#include "tests/capture/pin_encoder.h"
#include "tests/support/check.h"

/* The bytes land in stream 0. */
static void take_bytes(void *context, const uint8_t *bytes, size_t size)
{
    harvest_sink(context).data(context, 0, bytes, size);
}

static Harvest *receive_cut(const PinKernels *kernels, const Wiring *wiring,
                            const LogicFormat *logic, const GByteArray *input, unsigned longest)
{
    Harvest *harvest = harvest_new();
    DeframerSink sink = harvest_sink(harvest);
    Setting setting = {kernels, {take_bytes, sink.gap, sink.trigger, harvest}, trace_judge};
    void *receiver = parallel_open(&setting, wiring, logic);
    Random random = {input->len};
    for (size_t at = 0, size; at < input->len; at += size) {
        size = longest ? 1 + random_below(&random, longest) : input->len;
        size = MIN(size, input->len - at);
        g_autofree uint8_t *piece = g_memdup2(input->data + at, size); /* so an overread shows */
        parallel_receiver.feed(receiver, piece, size);
    }
    parallel_receiver.restart(receiver);
    parallel_receiver.free(receiver);
    return harvest;
}

/* Asserts that both kinds of kernel, and all ways to cut the input, agree. */
static Harvest *receive(const Wiring *wiring, const LogicFormat *logic, const GByteArray *input)
{
    static const unsigned longest_pieces[] = {0, 11, 3000};
    Harvest *plain = receive_cut(&pin_kernels_scalar, wiring, logic, input, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(longest_pieces); i++) {
        g_autoptr(Harvest) cut =
            receive_cut(pin_kernels_best(), wiring, logic, input, longest_pieces[i]);
        assert_string_equal(cut->events->str, plain->events->str);
        assert_same_streams(cut, plain);
    }
    return plain;
}

static Harvest *receive_cycles(const GArray *cycles, unsigned width, bool has_ctl)
{
    Wiring wiring = port_wiring(width, has_ctl);
    g_autoptr(GByteArray) words = cycles_latch(&(Random){7}, cycles, &wiring, true);
    return receive(&wiring, NULL, words);
}

static void assert_ends_with(const Harvest *harvest, GBytes *sent, size_t size)
{
    const GByteArray *got = harvest->streams[0];
    assert_true(got->len >= size);
    assert_memory_equal(
        got->data + got->len - size,
        (const uint8_t *)g_bytes_get_data(sent, NULL) + g_bytes_get_size(sent) - size, size);
}

static void assert_all_but_first(const Harvest *harvest, GBytes *sent, size_t missing)
{
    assert_string_equal(harvest->events->str, "");
    assert_int_equal(harvest->bytes, g_bytes_get_size(sent) - missing);
    assert_ends_with(harvest, sent, harvest->bytes);
}

static GBytes *make_frames(Random *random, size_t packets, unsigned frames_per_sync)
{
    g_autoptr(GBytes) itm = itm_make(random, packets);
    return frames_make(random, itm, (Syncs){frames_per_sync, 0});
}

static void check_every_phase(GBytes *sent)
{
    Random random = {1};
    for (unsigned width = 1; width <= 32; width *= 2) {
        for (unsigned late = 0; late <= 7 / width + 1; late++) {
            bool has_ctl = random_below(&random, 2);
            g_autoptr(GArray) cycles = cycles_make(&random, sent, width, 0);
            g_array_remove_range(cycles, 0, late);
            g_autoptr(Harvest) harvest = receive_cycles(cycles, width, has_ctl);
            assert_all_but_first(harvest, sent, (late * width + 7) / 8);
        }
    }
}

static void full_syncs_give_the_phase_and_earlier_bytes_are_kept(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) sent = make_frames(&(Random){2}, 600, 20);
    check_every_phase(sent);
}

static void the_judge_gives_the_phase_without_syncs(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) sent = make_frames(&(Random){3}, 600, 0);
    check_every_phase(sent);
}

static void real_half_syncs_pass_unchanged(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) sent = corpus_read("streams/port-halfsync.bin");
    check_every_phase(sent);
}

static GBytes *bare_etmv3(void)
{
    static const uint8_t syncs[] = {0, 0, 0, 0, 0, 0x80, 0x08, 0x21, 0x01, 0x10, 0x00, 0x08};
    Random random = {4};
    GByteArray *bytes = g_byte_array_new();
    while (bytes->len < 6000) {
        g_byte_array_append(bytes, syncs, sizeof syncs);
        for (unsigned i = 0; i < 194; i++) {
            uint8_t atoms_and_branch[] = {0x84 + 4 * random_below(&random, 15),
                                          1 + 2 * random_below(&random, 64)};
            g_byte_array_append(bytes, atoms_and_branch, sizeof atoms_and_branch);
        }
    }
    return g_byte_array_free_to_bytes(bytes);
}

static void etmv3_needs_no_formatter(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) sent = bare_etmv3();
    check_every_phase(sent);
}

static void data_that_looks_like_a_sync_is_no_slip(void **state G_GNUC_UNUSED)
{
    static const uint8_t minus_one[] = {0x03, 0xFF, 0xFF, 0xFF, 0xFF};
    Random random = {5};
    GByteArray *bytes = g_byte_array_new();
    for (unsigned i = 0; i < 8 || bytes->len % 4; i++) {
        g_autoptr(GBytes) itm = itm_make(&random, 100);
        g_byte_array_append(bytes, minus_one, sizeof minus_one);
        g_byte_array_append(bytes, g_bytes_get_data(itm, NULL), g_bytes_get_size(itm));
    }
    g_autoptr(GBytes) sent = g_byte_array_free_to_bytes(bytes);
    check_every_phase(sent);
}

static void check_slip(GBytes *sent, size_t slip_byte, size_t good_size, unsigned narrowest)
{
    for (unsigned width = narrowest; width < 8; width *= 2) {
        for (unsigned lost = 1; lost < 8 / width; lost += 2) {
            g_autoptr(GArray) cycles = cycles_make(&(Random){1}, sent, width, 0);
            g_array_remove_range(cycles, slip_byte * 8 / width, lost);
            g_autoptr(Harvest) harvest = receive_cycles(cycles, width, false);
            assert_int_equal(harvest->gap_count, 1);
            assert_int_equal(harvest->gaps[GAP_SYNC_LOST], 1);
            assert_memory_equal(harvest->streams[0]->data, g_bytes_get_data(sent, NULL), slip_byte);
            assert_ends_with(harvest, sent, good_size);
        }
    }
}

static void a_slip_is_a_gap_and_the_next_sync_mends_it(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) frames = make_frames(&(Random){6}, 1500, 8);
    check_slip(frames, 300, g_bytes_get_size(frames) - 300 - 140, 1);
    check_slip(frames, 3000, g_bytes_get_size(frames) - 3000 - 140, 1);
    g_autoptr(GBytes) bare = bare_etmv3();
    check_slip(bare, 2100, g_bytes_get_size(bare) - 2400, 1);
}

static void a_slip_with_no_syncs_is_found_by_review(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) frames = make_frames(&(Random){7}, 75000, 0);
    check_slip(frames, 5000, g_bytes_get_size(frames) - 257 * 1024, 4);
}

static void tracectl_marks_idle_and_trigger_cycles(void **state G_GNUC_UNUSED)
{
    Random random = {8};
    g_autoptr(GBytes) sent = make_frames(&random, 600, 4);
    for (unsigned width = 1; width <= 32; width *= 2) {
        g_autoptr(GArray) cycles = cycles_make(&random, sent, width, 40);
        g_autoptr(GString) expected = g_string_new(NULL);
        for (size_t i = 0, bits = 0, next = 800; i < cycles->len; i++) {
            Cycle *cycle = &g_array_index(cycles, Cycle, i);
            bool keeps_data = !cycle->ctl && width > 1 && cycle->data % 4 == 0;
            bool triggers = bits >= next && (cycle->ctl || keeps_data);
            if (triggers) {
                g_string_append_printf(expected, "trigger at %zu\n", bits / 8);
                next = bits + 1000;
            }
            bits += cycle->ctl ? 0 : width;
            if (triggers)
                *cycle = (Cycle){keeps_data ? cycle->data : width > 1 ? 2 : 0, true};
        }
        g_autoptr(Harvest) harvest = receive_cycles(cycles, width, true);
        assert_string_equal(harvest->events->str, expected->str);
        assert_int_equal(harvest->bytes, g_bytes_get_size(sent));
        assert_ends_with(harvest, sent, harvest->bytes);
    }
}

static void the_word_boundary_is_found(void **state G_GNUC_UNUSED)
{
    Random random = {9};
    g_autoptr(GBytes) sent = make_frames(&random, 1000, 16);
    for (unsigned width = 8; width <= 32; width *= 2) {
        for (unsigned lost = 1; lost < width / 4; lost++) {
            Wiring wiring = port_wiring(width, true);
            g_autoptr(GArray) cycles = cycles_make(&random, sent, width, 20);
            bool first_is_data = !g_array_index(cycles, Cycle, 0).ctl;
            g_autoptr(GByteArray) words = cycles_latch(&random, cycles, &wiring, lost % 3 == 0);
            g_byte_array_remove_range(words, 0, lost);
            g_autoptr(Harvest) harvest = receive(&wiring, NULL, words);
            assert_all_but_first(harvest, sent, first_is_data * width / 8);
        }
    }
}

static void check_lost_bytes(Random *random, GBytes *sent, unsigned width, unsigned lost, int spare)
{
    Wiring wiring = port_wiring(width, true);
    g_autoptr(GArray) cycles = cycles_make(random, sent, width, 20);
    g_autoptr(GByteArray) words = cycles_latch(random, cycles, &wiring, spare < 0);
    for (size_t at = 0; spare > 0 && at < words->len; at++) {
        unsigned place = at % (width / 4);
        words->data[at] |= place < width / 8 ? 0 : place == width / 8 ? spare & 0xFE : spare;
    }
    g_byte_array_remove_range(words, words->len / 2 + random_below(random, 8), lost);
    g_byte_array_remove_range(words, words->len / 4 + random_below(random, 8), lost);
    g_autoptr(Harvest) harvest = receive(&wiring, NULL, words);
    size_t size = g_bytes_get_size(sent);
    assert_int_equal(harvest->gaps[GAP_SYNC_LOST], 2);
    assert_int_equal(harvest->triggers, 0);
    assert_in_range(harvest->bytes, size - 128, size + 128);
    assert_memory_equal(harvest->streams[0]->data, g_bytes_get_data(sent, NULL), size / 5);
    assert_ends_with(harvest, sent, size * 9 / 20);
}

static void a_byte_lost_from_a_wide_word_is_a_gap(void **state G_GNUC_UNUSED)
{
    static const int spare_bits[] = {0, 0xFF, 0xA4, -1}; /* the last is noise */
    Random random = {13};
    g_autoptr(GBytes) sent = make_frames(&random, 3000, 16);
    for (unsigned width = 8; width <= 32; width *= 2)
        for (unsigned lost = 1; lost < width / 4; lost++)
            for (size_t i = 0; i < G_N_ELEMENTS(spare_bits); i++)
                check_lost_bytes(&random, sent, width, lost, spare_bits[i]);
}

static void oversampled_pins_give_the_bytes(void **state G_GNUC_UNUSED)
{
    /* Data that changes between the edges, on them, and just after them. */
    static const Timing timings[] = {
        {.spacing = 2, .lead = 1},
        {.spacing = 1},
        {.spacing = 3.3, .lead = 1.6, .skew = 0.3, .jitter = 0.2},
        {.spacing = 4},
        {.spacing = 5.7, .lead = 0.4, .skew = 0.9, .jitter = 0.4},
        {.spacing = 7.1, .lead = 5.8, .skew = 0.5, .jitter = 0.5},
        {.spacing = 40.5, .lead = 6, .skew = 9, .jitter = 2},
    };
    Random random = {10};
    g_autoptr(GBytes) sent = make_frames(&random, 300, 8);
    for (unsigned width = 1; width <= 32; width *= 2) {
        for (unsigned i = 0; i < 2 * G_N_ELEMENTS(timings); i += case_stride()) {
            bool has_ctl = i % 2;
            unsigned smallest = (width + 9) / 8;
            g_autoptr(LogicFormat) logic =
                logic_make(smallest + random_below(&random, 9 - smallest));
            Timing timing = timings[i / 2];
            if (timing.spacing > 10 && width < 8)
                continue;
            Wiring wiring = pins_shuffled(&random, width, has_ctl, 8 * logic->unit_size);
            g_autoptr(GArray) cycles = cycles_make(&random, sent, width, has_ctl * 30);
            g_autoptr(GByteArray) samples =
                cycles_sample(&random, cycles, &wiring, logic->unit_size, timing);
            g_autoptr(Harvest) harvest = receive(&wiring, logic, samples);
            assert_all_but_first(harvest, sent, 0);
        }
    }
}

static void a_stopped_clock_loses_nothing(void **state G_GNUC_UNUSED)
{
    Random random = {11};
    g_autoptr(GBytes) sent = make_frames(&random, 600, 8);
    g_autoptr(LogicFormat) logic = logic_make(1);
    Wiring wiring = pins_in_order(4, false);
    g_autoptr(GArray) cycles = cycles_make(&random, sent, 4, 0);
    g_autoptr(GByteArray) samples = cycles_sample(&random, cycles, &wiring, 1,
                                                  (Timing){.spacing = 6, .lead = 0.8, .jitter = 1});
    g_autoptr(GByteArray) paused = g_byte_array_new();
    for (size_t i = 0; i < samples->len; i++)
        for (size_t copies = i == 0 ? 1100000 : i % 3000 == 0 ? 5000 : 1; copies; copies--)
            g_byte_array_append(paused, samples->data + i, 1);
    g_autoptr(Harvest) harvest = receive(&wiring, logic, paused);
    assert_all_but_first(harvest, sent, 0);
}

static void noise_full_of_marks_is_cut_independent(void **state G_GNUC_UNUSED)
{
    Random random = {12};
    for (unsigned round = 0; round < 24; round += case_stride()) {
        g_autoptr(GByteArray) noise = g_byte_array_new();
        while (noise->len < 8000) {
            uint8_t value =
                round % 2 ? random_below(&random, 256) : 0xFF * random_below(&random, 2);
            for (unsigned run = random_below(&random, 1 + round * 3) + 1; run; run--)
                g_byte_array_append(noise, &value, 1);
            g_byte_array_append(noise, &(uint8_t){random_below(&random, 256)}, 1);
        }
        Wiring wiring = port_wiring(1 << round / 4, round / 2 % 2);
        g_autoptr(Harvest) harvest = receive(&wiring, NULL, noise);
        assert_true(harvest->bytes > 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(full_syncs_give_the_phase_and_earlier_bytes_are_kept),
        cmocka_unit_test(the_judge_gives_the_phase_without_syncs),
        cmocka_unit_test(real_half_syncs_pass_unchanged),
        cmocka_unit_test(etmv3_needs_no_formatter),
        cmocka_unit_test(data_that_looks_like_a_sync_is_no_slip),
        cmocka_unit_test(a_slip_is_a_gap_and_the_next_sync_mends_it),
        cmocka_unit_test(a_slip_with_no_syncs_is_found_by_review),
        cmocka_unit_test(tracectl_marks_idle_and_trigger_cycles),
        cmocka_unit_test(the_word_boundary_is_found),
        cmocka_unit_test(a_byte_lost_from_a_wide_word_is_a_gap),
        cmocka_unit_test(oversampled_pins_give_the_bytes),
        cmocka_unit_test(a_stopped_clock_loses_nothing),
        cmocka_unit_test(noise_full_of_marks_is_cut_independent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
