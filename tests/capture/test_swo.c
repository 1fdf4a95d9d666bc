/* The SWO receiver against a model of the pin. */
#include <math.h>
#include <string.h>

#include "capture/pins/swo/edges.h"
#include "tests/capture/swo_wave.h"
#include "tests/support/check.h"

enum {
    SEEDS = 200,
    SIZE = 400,
    ROOM = 300,
};

static GByteArray *random_bytes(Random *random, unsigned size)
{
    GByteArray *bytes = g_byte_array_set_size(g_byte_array_new(), size);
    for (unsigned i = 0; i < size; i++)
        bytes->data[i] = random_below(random, 256);
    return bytes;
}

/* With no cuts, in one piece. */
static Received *feed(const Wave *wave, const Wiring *wiring, const GByteArray *samples,
                      Random *cuts)
{
    g_autoptr(LogicFormat) logic = wave_format(wave);
    Received *received = received_new();
    ByteSink sink = received_sink(received);
    void *receiver;
    assert_succeeds(receiver = swo_receiver.open(wiring, logic, &sink, &itm_judge, &error));
    for (size_t at = 0, size; at < samples->len; at += size) {
        size = cuts ? 1 + random_below(cuts, 1U << random_below(cuts, 12)) : samples->len;
        size = MIN(size, samples->len - at);
        g_autofree uint8_t *piece = g_memdup2(samples->data + at, size);
        swo_receiver.feed(receiver, piece, size);
    }
    swo_receiver.restart(receiver);
    swo_receiver.free(receiver);
    return received;
}

/* Also asserts that cutting the samples changes nothing. Manchester needs no baud rate. */
static Received *receive(const Wave *wave, const GByteArray *samples, Random *random)
{
    Wiring wiring = wave_wiring(wave);
    if (wave->manchester && random_below(random, 2))
        wiring.baud = 0;
    Received *whole = feed(wave, &wiring, samples, NULL);
    g_autoptr(Received) cut = feed(wave, &wiring, samples, random);
    assert_true(same_bytes(cut->bytes, whole->bytes));
    assert_int_equal(cut->gaps->len, whole->gaps->len);
    assert_memory_equal(cut->gaps->data, whole->gaps->data, cut->gaps->len * sizeof(unsigned));
    return whole;
}

static void assert_arrives(const Wave *wave, Random *random, const GByteArray *sent, unsigned seed)
{
    g_autoptr(GByteArray) samples = wave_sample(wave, random, sent);
    g_autoptr(Received) received = receive(wave, samples, random);
    if (received->gaps->len || !same_bytes(received->bytes, sent))
        fail_msg("seed %u, %s, %.2f samples per bit, error %.2f%+.2f, pauses %u: %u of %u bytes, "
                 "%u gaps",
                 seed, wave->manchester ? "Manchester" : "NRZ", wave->samples_per_bit, wave->error,
                 wave->drift, wave->pause_percent, received->bytes->len, sent->len,
                 received->gaps->len);
}

/* Odd seeds are Manchester. The bounds are in samples to the code's shortest pulse. */
static Wave wave_of_seed(Random *random, unsigned seed, double fewest, double most)
{
    bool manchester = seed % 2;
    return wave_random(random, manchester, random_between(random, fewest, most) * (1 + manchester));
}

static void assert_all_arrive(double fewest, double most, double stretch, unsigned glitch_percent)
{
    for (unsigned seed = 0; seed < SEEDS; seed += case_stride()) {
        Random random = {seed};
        Wave wave = wave_of_seed(&random, seed, fewest, most);
        wave.stretch = stretch;
        wave.glitch_percent = glitch_percent;
        g_autoptr(GByteArray) sent = random_bytes(&random, SIZE);
        assert_arrives(&wave, &random, sent, seed);
    }
}

static void follows_a_clock_that_is_off_and_drifts(void **state G_GNUC_UNUSED)
{
    assert_all_arrive(4, 20, 0, 0);
}

static void needs_only_three_samples_to_a_pulse(void **state G_GNUC_UNUSED)
{
    assert_all_arrive(3, 3, 0, 0);
    assert_all_arrive(3, 4, 0, 0);
}

static void bears_uneven_edges(void **state G_GNUC_UNUSED)
{
    assert_all_arrive(8, 12, 1.2, 0);
}

static void filters_glitches(void **state G_GNUC_UNUSED)
{
    assert_all_arrive(6, 16, 0, 2);
}

static void reads_a_steady_clock_with_fewer_samples(void **state G_GNUC_UNUSED)
{
    static const double units[] = {2, 2.4, 2.5, 24.0 / 9};
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        Random random = {seed};
        double unit = units[seed / 2 % G_N_ELEMENTS(units)];
        Wave wave = wave_of_seed(&random, seed, unit, unit);
        wave.error = wave.drift = 0;
        g_autoptr(GByteArray) sent = random_bytes(&random, SIZE);
        assert_arrives(&wave, &random, sent, seed);
    }
}

static void reads_every_byte_repeated(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < 2 * 256; seed++) {
        Random random = {seed};
        Wave wave = wave_of_seed(&random, seed, 4, 8);
        g_autoptr(GByteArray) sent = random_bytes(&random, SIZE / 2);
        memset(sent->data, (int)seed / 2, sent->len);
        assert_arrives(&wave, &random, sent, seed);
    }
}

static void reads_a_short_message(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < 5 * SEEDS; seed += case_stride()) {
        Random random = {seed};
        Wave wave = wave_of_seed(&random, seed, 4, 8);
        wave.drift = 0;
        g_autoptr(GByteArray) sent = itm_traffic(&random, 1 + seed % 7);
        assert_arrives(&wave, &random, sent, seed);
    }
}

static void assert_ends_as_sent(const Received *received, unsigned from, const GByteArray *sent)
{
    unsigned size = received->bytes->len - from;
    assert_in_range(size, sent->len / 4, sent->len);
    assert_memory_equal(received->bytes->data + from, sent->data + sent->len - size, size);
}

static void joins_a_busy_line_without_inventing_bytes(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        Random random = {seed};
        Wave wave = wave_of_seed(&random, seed, 3, 8);
        g_autoptr(GByteArray) sent = itm_traffic(&random, SIZE);
        g_autoptr(GByteArray) samples = wave_sample(&wave, &random, sent);
        unsigned missed = random_below(&random, samples->len / wave.unit_size / 4);
        g_byte_array_remove_range(samples, 0, missed * wave.unit_size);
        g_autoptr(Received) received = receive(&wave, samples, &random);
        assert_ends_as_sent(received, 0, sent);
    }
}

static void scramble(GByteArray *samples, const Wave *wave, Random *random, size_t from, size_t to)
{
    unsigned longest = (unsigned)(3 * wave->samples_per_bit);
    for (uint8_t level = 0; from < to; level = ~level) {
        size_t size = (size_t)(1 + random_below(random, longest)) * wave->unit_size;
        memset(samples->data + from, level, MIN(size, to - from));
        from += size;
    }
}

static void makes_a_gap_of_noise_and_recovers(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        Random random = {seed};
        Wave wave = wave_of_seed(&random, seed, 6, 12);
        g_autoptr(GByteArray) sent = itm_traffic(&random, SIZE);
        g_autoptr(GByteArray) samples = wave_sample(&wave, &random, sent);
        size_t tenth = (size_t)samples->len / wave.unit_size / 10 * wave.unit_size;
        scramble(samples, &wave, &random, 4 * tenth, 5 * tenth);
        g_autoptr(Received) received = receive(&wave, samples, &random);
        assert_true(received->gaps->len);
        const unsigned *gaps = (const unsigned *)received->gaps->data;
        unsigned last = gaps[received->gaps->len - 1];

        /* Nothing checks a frame, so the start of the noise may pass for good ones. */
        assert_in_range(gaps[0], sent->len / 4, sent->len / 2);
        assert_memory_equal(received->bytes->data, sent->data, gaps[0] - 2);
        assert_in_range(last - gaps[0], 0, 2);
        assert_ends_as_sent(received, last, sent);
    }
}

static void gives_next_to_nothing_for_noise(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < SEEDS; seed++) {
        Random random = {seed};
        Wave wave = wave_of_seed(&random, seed, 6, 12);
        g_autoptr(GByteArray) samples =
            g_byte_array_set_size(g_byte_array_new(), 40000 * wave.unit_size);
        scramble(samples, &wave, &random, 0, samples->len);
        g_autoptr(Received) received = receive(&wave, samples, &random);
        assert_in_range(received->bytes->len, 0, 8);
        assert_in_range(received->gaps->len, 1, 2);
    }
}

static void passes_bytes_on_when_the_line_goes_quiet(void **state G_GNUC_UNUSED)
{
    for (int manchester = 0; manchester < 2; manchester++) {
        Random random = {1};
        Wave wave = {.manchester = manchester, .samples_per_bit = 12, .unit_size = 1};
        g_autoptr(GByteArray) sent = itm_traffic(&random, 10);
        g_autoptr(GByteArray) samples = wave_sample(&wave, &random, sent);
        g_autofree uint8_t *idle =
            memset(g_malloc(WAVE_SAMPLE_RATE / 40), !manchester, WAVE_SAMPLE_RATE / 40);
        g_autoptr(LogicFormat) logic = wave_format(&wave);
        g_autoptr(Received) received = received_new();
        ByteSink sink = received_sink(received);
        Wiring wiring = wave_wiring(&wave);
        void *receiver = swo_receiver.open(&wiring, logic, &sink, &itm_judge, NULL);
        swo_receiver.feed(receiver, samples->data, samples->len);
        swo_receiver.feed(receiver, idle, WAVE_SAMPLE_RATE / 40);
        assert_true(same_bytes(received->bytes, sent));
        swo_receiver.free(receiver);
    }
}

static void finds_edges_as_the_plain_reference_does(void **state G_GNUC_UNUSED)
{
    for (unsigned seed = 0; seed < 10 * SEEDS; seed += case_stride()) {
        Random random = {seed};
        unsigned unit = 1 + seed % 8, count = random_below(&random, 600);
        EdgeFinder fast = {unit, random_below(&random, 8 * unit), seed / 8 % 2, seed}, plain = fast;
        g_autoptr(GByteArray) bytes = random_bytes(&random, (count + 1) * unit);
        unsigned calm = 1U << random_below(&random, 7);
        for (size_t at = unit; at < bytes->len; at += unit)
            if (random_below(&random, calm))
                memcpy(bytes->data + at, bytes->data + at - unit, unit);
        g_autofree uint8_t *samples = g_memdup2(bytes->data + unit, (size_t)count * unit);
        size_t room = 1 + random_below(&random, ROOM);
        g_autofree int64_t *times = g_new(int64_t, room);
        int64_t expected[ROOM];
        size_t found = swo_edges_find_plainly(&plain, samples, count, expected, room);
        assert_int_equal(swo_edges_find(&fast, samples, count, times, room), found);
        assert_memory_equal(times, expected, found * sizeof *times);
        assert_int_equal(fast.time, plain.time);
        assert_int_equal(fast.level, plain.level);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_a_clock_that_is_off_and_drifts),
        cmocka_unit_test(needs_only_three_samples_to_a_pulse),
        cmocka_unit_test(bears_uneven_edges),
        cmocka_unit_test(filters_glitches),
        cmocka_unit_test(reads_a_steady_clock_with_fewer_samples),
        cmocka_unit_test(reads_every_byte_repeated),
        cmocka_unit_test(reads_a_short_message),
        cmocka_unit_test(joins_a_busy_line_without_inventing_bytes),
        cmocka_unit_test(makes_a_gap_of_noise_and_recovers),
        cmocka_unit_test(gives_next_to_nothing_for_noise),
        cmocka_unit_test(passes_bytes_on_when_the_line_goes_quiet),
        cmocka_unit_test(finds_edges_as_the_plain_reference_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
