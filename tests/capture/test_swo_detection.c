/* What the wiring leaves open about an SWO pin is found, and no byte is lost while that is done. */
#include <math.h>
#include <string.h>

#include "capture/pins/pins.h"
#include "tests/capture/swo_wave.h"
#include "tests/support/check.h"

enum {
    SEEDS = 60,
    SIZE = 1200,
};

typedef struct Detection {
    LogicFormat *logic;
    Received *received;
    Pins *pins;
} Detection;

static void detection_clear(Detection *detection)
{
    pins_free(detection->pins);
    received_free(detection->received);
    logic_format_free(detection->logic);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Detection, detection_clear)

static Detection detect(const Wave *wave, const Wiring *given, const GByteArray *samples,
                        Random *cuts)
{
    Detection found = {wave_format(wave), received_new(), NULL};
    ByteSink sink = received_sink(found.received);
    assert_succeeds(found.pins = pins_new(given, found.logic, &sink, &itm_judge, &error));
    for (size_t at = 0, size; at < samples->len; at += size) {
        size = 1 + random_below(cuts, 20000);
        size = MIN(size, samples->len - at);
        assert_succeeds(pins_feed(found.pins, samples->data + at, size, &error));
    }
    assert_succeeds(pins_break(found.pins, &error));
    return found;
}

static Wiring any_swo(void)
{
    Wiring wiring = WIRING_NOT_KNOWN;
    wiring.kind = WIRING_SWO;
    return wiring;
}

static void assert_found(const Detection *found, const Wave *wave, const GByteArray *sent)
{
    const Wiring *wiring = pins_wiring(found->pins);
    assert_non_null(wiring);
    assert_int_equal(wiring->kind, WIRING_SWO);
    assert_int_equal(wiring->swo, wave->channel);
    assert_int_equal(wiring->manchester, wave->manchester);
    assert_true(fabs((double)wiring->baud / (double)wave_wiring(wave).baud - 1) < 0.05);
    assert_true(same_bytes(found->received->bytes, sent));
    assert_int_equal(found->received->gaps->len, 0);
}

static void finds_what_is_not_given(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < SEEDS; seed += case_stride()) {
        Random random = {seed};
        bool manchester = seed % 2;
        Wave wave =
            wave_random(&random, manchester, random_between(&random, 3, 9) * (1 + seed % 2));
        wave.unit_size = MIN(wave.unit_size, 3);
        wave.channel %= 8 * wave.unit_size;
        g_autoptr(GByteArray) sent = itm_traffic(&random, SIZE);
        g_autoptr(GByteArray) samples = wave_sample(&wave, &random, sent);
        Wiring given = seed % 3 ? any_swo() : WIRING_NOT_KNOWN;
        given.swo = seed % 3 == 1 ? (int)wave.channel : NO_PIN;
        given.baud = seed % 3 == 2 ? wave_wiring(&wave).baud : 0;
        g_auto(Detection) found = detect(&wave, &given, samples, &random);
        assert_found(&found, &wave, sent);
        assert_false(pins_is_unsure(found.pins));
    }
}

static void names_usual_rates_exactly(void **state G_GNUC_UNUSED)
{
    static const unsigned bauds[] = {115200, 250000, 921600, 1000000, 2000000, 2250000, 4000000};
    for (unsigned seed = 0; seed < 2 * G_N_ELEMENTS(bauds); seed++) {
        Random random = {seed};
        unsigned rate = seed / 2;
        Wave wave = {seed % 2, (double)WAVE_SAMPLE_RATE / bauds[rate], .error = 0.001,
                     .pause_percent = 10, .unit_size = 1};
        g_autoptr(GByteArray) sent = itm_traffic(&random, SIZE / 4);
        g_autoptr(GByteArray) samples = wave_sample(&wave, &random, sent);
        g_auto(Detection) found = detect(&wave, &WIRING_NOT_KNOWN, samples, &random);
        assert_found(&found, &wave, sent);
        assert_int_equal(pins_wiring(found.pins)->baud, bauds[seed / 2]);
    }
}

/* Long pauses are shortened while the samples wait, which must not split a sample. */
static void waits_through_long_pauses(void **state G_GNUC_UNUSED)
{
    for (unsigned unit = 1; unit <= 3; unit++) {
        Random random = {unit};
        Wave wave = {unit == 2, 12, .unit_size = unit, .channel = 8 * unit - 3};
        g_autoptr(GByteArray) sent = g_byte_array_new();
        g_autoptr(GByteArray) samples = g_byte_array_new();
        for (int burst = 0; burst < 12; burst++) {
            g_autoptr(GByteArray) bytes = itm_traffic(&random, SIZE / 8);
            g_autoptr(GByteArray) part = wave_sample(&wave, &random, bytes);
            for (unsigned idle = 150000 + random_below(&random, 1000); idle; idle--)
                g_byte_array_append(samples, part->data, unit);
            g_byte_array_append(samples, part->data, part->len);
            g_byte_array_append(sent, bytes->data, bytes->len);
        }
        g_auto(Detection) found = detect(&wave, &WIRING_NOT_KNOWN, samples, &random);
        assert_found(&found, &wave, sent);
    }
}

static void lists_both_of_two_like_channels(void **state G_GNUC_UNUSED)
{
    Random random = {1};
    Wave wave = {.samples_per_bit = 6, .unit_size = 1, .channel = 2};
    g_autoptr(GByteArray) sent = itm_traffic(&random, SIZE);
    g_autoptr(GByteArray) samples = wave_sample(&wave, &random, sent);
    for (unsigned at = 0; at < samples->len; at++)
        samples->data[at] |= samples->data[at] << 3;
    g_auto(Detection) found = detect(&wave, &WIRING_NOT_KNOWN, samples, &random);
    assert_found(&found, &wave, sent);
    assert_true(pins_is_unsure(found.pins));
    assert_int_equal(pins_candidates(found.pins)->len, 2);
    assert_int_equal(g_array_index(pins_candidates(found.pins), Candidate, 1).wiring.swo, 5);
}

static void is_unsure_of_a_few_bytes(void **state G_GNUC_UNUSED)
{
    Random random = {1};
    Wave wave = {.samples_per_bit = 12, .unit_size = 1};
    g_autoptr(GByteArray) sent = itm_traffic(&random, 30);
    g_autoptr(GByteArray) samples = wave_sample(&wave, &random, sent);
    g_auto(Detection) found = detect(&wave, &WIRING_NOT_KNOWN, samples, &random);
    assert_found(&found, &wave, sent);
    assert_true(pins_is_unsure(found.pins));
}

/* On channels 1 to 3: a PWM, the bursts of a bus clock, and a console's text. */
static void add_other_signals(GByteArray *samples, Random *random)
{
    static const char text[] = "pump: 1450 rpm, 2.31 bar, all is well\r\n";
    unsigned period = 20 + random_below(random, 200), high = 1 + random_below(random, period - 1);
    unsigned half = 2 + random_below(random, 8), burst = half * (20 + random_below(random, 40));
    unsigned idle = random_below(random, 2), bit_time = 5 + random_below(random, 20);
    for (unsigned at = 0; at < samples->len; at++) {
        unsigned bit = at / bit_time, frame = 0xE00 | text[bit / 11 % strlen(text)] << 1;
        unsigned clock = (at % burst < 16 * half && at % burst / half % 2) ^ idle;
        samples->data[at] |= (at % period < high) << 1 | clock << 2 | (frame >> bit % 11 & 1) << 3;
    }
}

static void prefers_sparse_trace_to_busy_signals(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < SEEDS; seed += case_stride()) {
        Random random = {seed};
        Wave wave = {seed % 2, 12, .pause_percent = 30, .unit_size = 1};
        g_autoptr(GByteArray) sent = itm_traffic(&random, SIZE / 4);
        g_autoptr(GByteArray) samples = wave_sample(&wave, &random, sent);
        size_t lead = 300000, size = samples->len;
        g_byte_array_set_size(samples, lead + size);
        memmove(samples->data + lead, samples->data, size);
        memset(samples->data, !wave.manchester, lead);
        add_other_signals(samples, &random);
        Wiring given = any_swo();
        g_auto(Detection) found = detect(&wave, &given, samples, &random);
        assert_found(&found, &wave, sent);
    }
}

static void finds_a_trace_that_repeats(void **state G_GNUC_UNUSED)
{
    static const uint8_t packets[][2] = {{0x15, 0x00}, {0x01, 'a'}, {0x01, '.'}};
    for (unsigned seed = 0; seed < 4 * G_N_ELEMENTS(packets); seed++) {
        Random random = {seed};
        Wave wave = {seed % 2, 12, .pause_percent = seed / 2 % 2 * 50, .unit_size = 1};
        g_autoptr(GByteArray) sent = g_byte_array_new();
        while (sent->len < SIZE)
            g_byte_array_append(sent, packets[seed / 4], 2);
        g_autoptr(GByteArray) samples = wave_sample(&wave, &random, sent);
        g_auto(Detection) found = detect(&wave, &WIRING_NOT_KNOWN, samples, &random);
        assert_found(&found, &wave, sent);
    }
}

static void finds_nothing_in_noise_or_clocks(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < 8; seed++) {
        Random random = {seed};
        g_autoptr(GByteArray) samples = g_byte_array_set_size(g_byte_array_new(), 100000);
        for (unsigned at = 0; at < samples->len; at++)
            samples->data[at] = seed % 2 ? random_below(&random, 256) : at / (1 + seed);
        Wiring given = any_swo();
        g_auto(Detection) found = detect(&(Wave){.unit_size = 1}, &given, samples, &random);
        assert_null(pins_wiring(found.pins));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_what_is_not_given),
        cmocka_unit_test(names_usual_rates_exactly),
        cmocka_unit_test(waits_through_long_pauses),
        cmocka_unit_test(lists_both_of_two_like_channels),
        cmocka_unit_test(is_unsure_of_a_few_bytes),
        cmocka_unit_test(prefers_sparse_trace_to_busy_signals),
        cmocka_unit_test(finds_a_trace_that_repeats),
        cmocka_unit_test(finds_nothing_in_noise_or_clocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
