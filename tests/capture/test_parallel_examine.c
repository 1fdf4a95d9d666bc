/* One fault of a parallel port at a time, and the timing of a sound one. */
#include "tests/capture/pin_encoder.h"
#include "tests/support/check.h"

/* At 500 MHz: a clock of 50 MHz, with a set-up of 6 ns and a hold of 4 ns. */
static const Timing centred = {.spacing = 5, .lead = 3};

static GByteArray *send(GBytes *sent, const Wiring *wiring, Timing timing)
{
    Random random = {1};
    g_autoptr(GArray) cycles =
        cycles_make(&random, sent, wiring->width, wiring->ctl == NO_PIN ? 0 : 30);
    return wiring->kind == WIRING_PORT ? cycles_latch(&random, cycles, wiring, false)
                                       : cycles_sample(&random, cycles, wiring, 1, timing);
}

static GByteArray *send_trace(Wiring wiring, Timing timing)
{
    g_autoptr(GBytes) sent = demo_frames(6000, true);
    return send(sent, &wiring, timing);
}

/* A line for each finding. */
static char *examine_at(uint64_t rate, Wiring given, const GByteArray *samples)
{
    g_autoptr(LogicFormat) logic = logic_make(1);
    logic->sample_rate = rate;
    g_autoptr(GArray) findings = findings_new();
    parallel_receiver.examine(
        &given, &(Samples){given.kind == WIRING_PORT ? NULL : logic, samples->data, samples->len},
        &trace_judge, findings);
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        g_string_append_printf(text, "%s %s: %s\n", chain_link_name(finding->link),
                               health_name(finding->health), finding->text);
    }
    return g_string_free(text, false);
}

static void assert_finds_at(uint64_t rate, Wiring given, const GByteArray *samples,
                            const char *part)
{
    g_autofree char *text = examine_at(rate, given, samples);
    if (!strstr(text, part))
        assert_string_equal(text, part);
}

static void assert_finds(Wiring given, const GByteArray *samples, const char *part)
{
    assert_finds_at(500000000, given, samples, part);
}

static void hold_pin(GByteArray *samples, int channel, bool high)
{
    for (size_t i = 0; i < samples->len; i++)
        samples->data[i] = (samples->data[i] & ~(1 << channel)) | high << channel;
}

static Wiring unknown_pins(void)
{
    Wiring wiring = WIRING_NOT_KNOWN;
    wiring.kind = WIRING_PINS;
    return wiring;
}

static void a_sound_port_gets_its_timing(void **state G_GNUC_UNUSED)
{
    Wiring wiring = pins_in_order(2, true);
    g_autoptr(GByteArray) samples = send_trace(wiring, centred);
    for (size_t i = samples->len - 1; i; i--) /* C2 comes a sample late */
        samples->data[i] = (samples->data[i] & ~4) | (samples->data[i - 1] & 4);
    g_autofree char *text = examine_at(500000000, wiring, samples);
    assert_string_equal(text, "clock good: C0 runs at 50 MHz, high for 10 ns to 10 ns and low for "
                              "10 ns to 10 ns, to within 2 ns\n"
                              "pins good: C1 has a set-up of 6 ns and a hold of 4 ns\n"
                              "pins good: C2 has a set-up of 4 ns and a hold of 6 ns\n"
                              "pins good: C3 has a set-up of 6 ns and a hold of 4 ns\n");
    assert_finds_at(0, wiring, samples, "C0 runs at 10 samples a period");
}

static void an_idle_port_has_no_stuck_pins(void **state G_GNUC_UNUSED)
{
    Wiring wiring = pins_in_order(4, false);
    g_autoptr(GBytes) idle = syncs_make(1000);
    g_autoptr(GByteArray) samples = send(idle, &wiring, centred);
    g_autofree char *text = examine_at(500000000, wiring, samples);
    assert_null(strstr(text, "broken"));
    assert_null(strstr(text, "doubtful"));
}

static void poor_timing_is_flagged(void **state G_GNUC_UNUSED)
{
    Wiring wiring = pins_in_order(4, false);
    g_autoptr(GByteArray) samples = send_trace(wiring, centred);
    assert_finds_at(4000000000, wiring, samples,
                    "clock doubtful: C0 has pulses under the 2 ns that Arm's port requires");
    samples->data[5002] ^= 1;
    assert_finds_at(1000000000, wiring, samples, "requires: 1, down to 1 ns");
    assert_finds(wiring, samples, "clock doubtful: C0 has pulses of under half the usual width");

    g_autoptr(GByteArray) aligned = send_trace(wiring, (Timing){.spacing = 5});
    assert_finds(wiring, aligned, "pins doubtful: no margin is seen on C1, C2, C3, C4");
    g_autoptr(GByteArray) sparse = send_trace(wiring, (Timing){.spacing = 1.5});
    assert_finds(wiring, sparse, "clock doubtful: there are only 1.5 samples");
}

static void no_clock(void **state G_GNUC_UNUSED)
{
    Wiring wiring = pins_in_order(4, false);
    g_autoptr(GByteArray) samples = send_trace(wiring, centred);
    Wiring crossed = wiring;
    crossed.clock = 1;
    crossed.data[0] = 0;
    assert_finds(crossed, samples,
                 "clock broken: no clock on C1: it has no steady rate; use --pins C0,C1,C2,C3,C4");
    hold_pin(samples, 0, true);
    assert_finds(wiring, samples, "clock broken: no clock on C0: it stays high");
    assert_finds(unknown_pins(), samples, "clock broken: no clock: ");
}

static void a_stuck_pin(void **state G_GNUC_UNUSED)
{
    static const struct {
        int pin;
        bool high, raw;
    } faults[] = {{0, false, false}, {1, true, false}, {3, false, false},
                  {0, true, true},   {2, false, true}, {3, true, true}};
    for (size_t round = 0; round < G_N_ELEMENTS(faults); round++) {
        int pin = faults[round].pin;
        bool high = faults[round].high;
        bool raw = faults[round].raw;
        Wiring wiring = raw ? port_wiring(4, false) : pins_in_order(4, false);
        g_autoptr(GByteArray) samples = send_trace(wiring, centred);
        hold_pin(samples, wiring.data[pin], high);
        g_autofree char *expected =
            g_strdup_printf("pins broken: stuck %s: %s%d%s;", high ? "high" : "low",
                            raw ? "TRACEDATA[" : "C", wiring.data[pin], raw ? "]" : "");
        assert_finds(wiring, samples, expected);
        if (round == 0)
            assert_finds(unknown_pins(), samples, "(changing: C2, C3, C4; never changing: C1, C5");
    }
}

static void swapped_pins(void **state G_GNUC_UNUSED)
{
    for (int round = 0; round < 12; round += case_stride()) {
        static const int pairs[][2] = {{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}};
        const int *pair = pairs[round % 6];
        g_autoptr(GByteArray) samples = send_trace(port_wiring(4, false), centred);
        Wiring given = port_wiring(4, false);
        int shift = round / 6;
        if (shift) {
            given = pins_in_order(4, false);
            g_byte_array_unref(samples);
            samples = send_trace(given, centred);
        }
        int a = pair[0] + shift;
        int b = pair[1] + shift;
        for (size_t i = 0; i < samples->len; i++)
            samples->data[i] ^=
                (samples->data[i] >> a ^ samples->data[i] >> b) & 1 ? 1 << a | 1 << b : 0;
        g_autofree char *expected =
            shift ? g_strdup_printf("swapped: C%d, C%d; use --pins C0,", a, b)
                  : g_strdup_printf("swapped: TRACEDATA[%d], TRACEDATA[%d];", a, b);
        assert_finds(given, samples, expected);
    }
}

static void a_wrong_width(void **state G_GNUC_UNUSED)
{
    for (int round = 0; round < 18; round += case_stride()) {
        Wiring (*make)(unsigned, bool) = round / 9 ? port_wiring : pins_in_order;
        unsigned real = 1U << round % 3;
        unsigned given = 1U << round / 3 % 3;
        if (real == given)
            continue;
        g_autoptr(GByteArray) samples = send_trace(make(real, false), centred);
        g_autofree char *expected = g_strdup_printf(
            "pins broken: wrong width: the trace fits a width of %u, not %u; use --p", real, given);
        assert_finds(make(given, false), samples, expected);
    }
}

static void a_forgotten_or_stuck_tracectl(void **state G_GNUC_UNUSED)
{
    g_autoptr(GByteArray) words = send_trace(port_wiring(4, true), centred);
    assert_finds(port_wiring(4, false), words,
                 "pins broken: the port has a TRACECTL; use --port 4+ctl");
    g_autoptr(GByteArray) samples = send_trace(pins_in_order(4, true), centred);
    assert_finds(pins_in_order(4, false), samples, "use --pins C0,C1,C2,C3,C4 --ctl C5");
    hold_pin(samples, 5, true);
    assert_finds(pins_in_order(4, true), samples, "pins broken: stuck high: C5;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sound_port_gets_its_timing),
        cmocka_unit_test(an_idle_port_has_no_stuck_pins),
        cmocka_unit_test(poor_timing_is_flagged),
        cmocka_unit_test(no_clock),
        cmocka_unit_test(a_stuck_pin),
        cmocka_unit_test(swapped_pins),
        cmocka_unit_test(a_wrong_width),
        cmocka_unit_test(a_forgotten_or_stuck_tracectl),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
