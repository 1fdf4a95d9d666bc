/* Finding the clock, the width, the order of the pins and TRACECTL. */
#include "capture/pins/pins.h"
#include "tests/capture/pin_encoder.h"
#include "tests/support/check.h"

static const Timing usual = {.spacing = 3.3, .lead = 1.6, .skew = 0.3, .jitter = 0.2};

static GArray *detect(GBytes *sent, const Wiring *wiring, const LogicFormat *logic, Timing timing,
                      const Wiring *given)
{
    Random random = {g_bytes_get_size(sent) + wiring->width};
    g_autoptr(GArray) cycles =
        cycles_make(&random, sent, wiring->width, wiring->ctl == NO_PIN ? 0 : 40);
    g_array_remove_range(cycles, 0, 3);
    g_autoptr(GByteArray) samples =
        logic ? cycles_sample(&random, cycles, wiring, logic->unit_size, timing)
              : cycles_latch(&random, cycles, wiring, false);
    GArray *candidates = g_array_new(false, false, sizeof(Candidate));
    parallel_receiver.detect(given, &(Samples){logic, samples->data, samples->len}, &trace_judge,
                             candidates);
    return candidates;
}

static void assert_leads(const GArray *candidates, const Wiring *wiring, const LogicFormat *logic)
{
    g_autofree char *expected = wiring_text(wiring, logic);
    g_autofree char *found =
        candidates->len ? wiring_text(&g_array_index(candidates, Candidate, 0).wiring, logic)
                        : g_strdup("nothing");
    assert_string_equal(found, expected);
}

static void assert_detected(GBytes *sent, const Wiring *wiring, unsigned unit_size, Timing timing)
{
    g_autoptr(LogicFormat) logic = logic_make(unit_size);
    g_autoptr(GArray) candidates = detect(sent, wiring, logic, timing, &WIRING_NOT_KNOWN);
    assert_leads(candidates, wiring, logic);
}

static void check_width(GBytes *sent, unsigned width, bool has_ctl)
{
    Wiring wiring = pins_in_order(width, has_ctl);
    assert_detected(sent, &wiring, (width + 9) / 8, usual);
}

static void every_width_is_found(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) sent = demo_frames(8000, true);
    for (unsigned round = 0; round < 12; round += case_stride())
        check_width(sent, 1U << round / 2, round % 2);
}

static void no_sync_word_is_needed(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) sent = demo_frames(8000, false);
    for (unsigned round = 0; round < 6; round += case_stride())
        check_width(sent, 1U << round, round % 2 == 0);
}

static void a_narrow_port_is_found_in_any_order_among_other_signals(void **state G_GNUC_UNUSED)
{
    Random random = {1};
    for (unsigned round = 0; round < 12; round += case_stride()) {
        g_autoptr(GBytes) sent = demo_frames(8000, round < 6);
        Wiring wiring = pins_shuffled(&random, 1U << round % 3, round % 2, 8);
        uint64_t unused = 0xFF & ~(1U << wiring.clock | (round % 2 ? 1U << wiring.ctl : 0));
        for (unsigned pin = 0; pin < wiring.width; pin++)
            unused &= ~(1U << wiring.data[pin]);
        Timing timing = usual;
        timing.noisy = unused & -unused;
        timing.high = unused ^ timing.noisy;
        assert_detected(sent, &wiring, 1, timing);
    }
}

static void a_wide_port_may_run_backwards_or_have_a_swap(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) sent = demo_frames(8000, true);
    Wiring backwards = pins_in_order(16, false);
    for (int pin = 0; pin < 16; pin++)
        backwards.data[pin] = 20 - pin;
    assert_detected(sent, &backwards, 3, usual);
    Wiring swapped = pins_in_order(8, false);
    swapped.data[0] = 5;
    swapped.data[4] = 1;
    assert_detected(sent, &swapped, 2, usual);
}

static void names_give_the_order_of_a_wide_port(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) sent = demo_frames(8000, true);
    g_autoptr(LogicFormat) logic = logic_make(3);
    Wiring wiring = pins_shuffled(&(Random){2}, 16, true, 24);
    for (unsigned pin = 0; pin < 16; pin++) {
        g_free(logic->channels[wiring.data[pin]]);
        logic->channels[wiring.data[pin]] = g_strdup_printf("TD%u", pin);
    }
    g_autoptr(GArray) candidates = detect(sent, &wiring, logic, usual, &WIRING_NOT_KNOWN);
    assert_leads(candidates, &wiring, logic);
}

static void a_given_tracectl_is_kept(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) sent = demo_frames(4000, true);
    g_autoptr(LogicFormat) logic = logic_make(1);
    Wiring wiring = pins_in_order(4, false);
    Wiring given = WIRING_NOT_KNOWN;
    given.kind = WIRING_PINS;
    given.ctl = 7;
    g_autoptr(GArray) candidates = detect(sent, &wiring, logic, usual, &given);
    wiring.ctl = 7;
    assert_leads(candidates, &wiring, logic);
}

static void ignore_bytes(void *context G_GNUC_UNUSED, const uint8_t *bytes G_GNUC_UNUSED,
                         size_t size G_GNUC_UNUSED)
{
}

/* Asserts that what it is sure of is true. */
static bool is_unsure(GBytes *sent, const Wiring *wiring, Timing timing)
{
    Random random = {3};
    g_autoptr(LogicFormat) logic = logic_make(2);
    g_autoptr(GArray) cycles = cycles_make(&random, sent, wiring->width, 0);
    g_autoptr(GByteArray) samples = cycles_sample(&random, cycles, wiring, 2, timing);
    Wiring given = WIRING_NOT_KNOWN;
    given.kind = WIRING_PINS;
    g_autoptr(Pins) pins =
        pins_new(&given, logic, &(ByteSink){.data = ignore_bytes}, &trace_judge, NULL);
    assert_succeeds(pins_feed(pins, samples->data, samples->len, &error));
    assert_succeeds(pins_break(pins, &error));
    assert_non_null(pins_wiring(pins));
    assert_int_equal(pins_wiring(pins)->width, wiring->width);
    if (!pins_is_unsure(pins))
        assert_leads(pins_candidates(pins), wiring, logic);
    return pins_is_unsure(pins);
}

static void what_the_bytes_cannot_tell_is_unsure(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) trace = demo_frames(8000, true);
    g_autoptr(GBytes) idle = syncs_make(2000);
    Wiring narrow = pins_in_order(4, false);
    assert_false(is_unsure(trace, &narrow, usual));
    assert_true(is_unsure(idle, &narrow, usual));
}

static void eight_shuffled_pins_are_never_taken_wrongly_for_sure(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) itm = itm_make(&(Random){4}, 2000);
    g_autoptr(GBytes) text = frames_make(&(Random){5}, itm, (Syncs){8, 0});
    for (uint64_t seed = 1; seed <= 8; seed += case_stride()) {
        Wiring shuffled = pins_shuffled(&(Random){seed}, 8, false, 9);
        is_unsure(text, &shuffled, usual);
    }
}

static void noise_is_no_port(void **state G_GNUC_UNUSED)
{
    Random random = {7};
    uint8_t noise[8000];
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = random_below(&random, 256);
    g_autoptr(GBytes) sent = g_bytes_new(noise, sizeof noise);
    g_autoptr(LogicFormat) logic = logic_make(1);
    Wiring wiring = pins_in_order(4, false);
    Timing timing = usual;
    timing.noisy = 0x60;
    timing.high = 0x80;
    g_autoptr(GArray) candidates = detect(sent, &wiring, logic, timing, &WIRING_NOT_KNOWN);
    assert_int_equal(candidates->len, 0);
}

static void the_width_of_raw_words_is_found(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) sent = demo_frames(2500, true);
    for (unsigned width = 1; width <= 32; width *= 2) {
        for (int has_ctl = width > 8; has_ctl < 2; has_ctl++) {
            Wiring wiring = port_wiring(width, has_ctl);
            g_autoptr(GArray) candidates = detect(sent, &wiring, NULL, usual, &WIRING_NOT_KNOWN);
            assert_leads(candidates, &wiring, NULL);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_width_is_found),
        cmocka_unit_test(no_sync_word_is_needed),
        cmocka_unit_test(a_narrow_port_is_found_in_any_order_among_other_signals),
        cmocka_unit_test(a_wide_port_may_run_backwards_or_have_a_swap),
        cmocka_unit_test(names_give_the_order_of_a_wide_port),
        cmocka_unit_test(a_given_tracectl_is_kept),
        cmocka_unit_test(what_the_bytes_cannot_tell_is_unsure),
        cmocka_unit_test(eight_shuffled_pins_are_never_taken_wrongly_for_sure),
        cmocka_unit_test(noise_is_no_port),
        cmocka_unit_test(the_width_of_raw_words_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
