/* Logic captures: the VCD parser, and the receivers of SWO and parallel ports. */
#include <string.h>

#include "capture/pins/pins.h"
#include "capture/sources/vcd/parser.h"
#include "decode/protocol.h"
#include "tests/fuzz/targets.h"

enum {
    SAMPLE_RATE = 24000000,
    HEADER_SIZE = 2,
};

static void fuzz_vcd(const uint8_t *bytes, size_t size)
{
    if (!size)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(VcdParser) parser =
        vcd_parser_new(fmemopen((void *)bytes, size, "r"), "input", &error);
    g_assert(parser || error);
    VcdMoment now;
    for (uint64_t time = 0; parser && vcd_parser_next(parser, &now, &error); time = now.time) {
        unsigned channels = vcd_parser_channels(parser)->len;
        g_assert(now.time >= time && !(now.levels & ~now.known));
        g_assert(channels == VCD_MOST_CHANNELS || !(now.known >> channels));
    }
    g_assert(!error || !strchr(error->message, '\n'));
}

static void on_data(void *log, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(log, "%02x", bytes[i]);
}

static void on_gap(void *log, GapReason reason, uint64_t lost_bytes G_GNUC_UNUSED)
{
    g_string_append_printf(log, "(%d)", reason);
}

static int64_t score(void *context G_GNUC_UNUSED, const uint8_t *bytes, size_t size)
{
    return protocol_find("itm", NULL)->score(bytes, size);
}

static const Judge judge = {score, NULL};

static void on_trigger(void *log)
{
    g_string_append_c(log, '!');
}

static char *receive(const Wiring *wiring, const Samples *samples, uint32_t cuts)
{
    const ReceiverKind *kind = receiver_for(wiring->kind);
    GString *log = g_string_new(NULL);
    ByteSink sink = {on_data, on_gap, on_trigger, log};
    void *receiver = kind->open(wiring, samples->logic, &sink, &judge, NULL);
    for (size_t at = 0, piece; at < samples->size; at += piece) {
        piece = fuzz_next_cut(&cuts, samples->size - at);
        kind->feed(receiver, samples->bytes + at, piece);
    }
    kind->restart(receiver);
    kind->free(receiver);
    return g_string_free(log, false);
}

static void check_receiver(const Wiring *wiring, const Samples *samples, uint32_t cuts)
{
    g_autofree char *whole = receive(wiring, samples, 0);
    g_autofree char *cut = receive(wiring, samples, cuts);
    if (!g_str_equal(whole, cut))
        g_error("the output differs when the input is cut");

    Wiring vague = WIRING_NOT_KNOWN;
    vague.kind = wiring->kind;
    g_array_unref(wiring_detect(&vague, samples, &judge));
    g_autoptr(GArray) findings = findings_new();
    receiver_for(wiring->kind)->examine(wiring, samples, &judge, findings);
    g_assert(findings->len || !samples->logic);
}

/* The input is a byte for the wiring, one for the cuts, then the samples. */
static void fuzz_port(const uint8_t *bytes, size_t size)
{
    if (size <= HEADER_SIZE)
        return;
    bool oversampled = bytes[0] & 1;
    Wiring wiring = WIRING_NOT_KNOWN;
    wiring.kind = oversampled ? WIRING_PINS : WIRING_PORT;
    wiring.width = 1u << (bytes[0] >> 2) % (oversampled ? 3 : 6);
    for (unsigned pin = 0; pin < wiring.width; pin++)
        wiring.data[pin] = (int)pin;
    if ((bytes[0] & 2) && wiring.width > 1)
        wiring.ctl = (int)wiring.width;
    if (oversampled)
        wiring.clock = 7;
    g_auto(GStrv) names = g_strsplit("A B C D E F G H", " ", 0);
    LogicFormat logic = {1, SAMPLE_RATE, names};
    Samples samples = {oversampled ? &logic : NULL, bytes + HEADER_SIZE, size - HEADER_SIZE};
    check_receiver(&wiring, &samples, 1 + bytes[1]);
}

/* The input is a byte for the encoding and rate, one for the cuts, then one for each pulse. */
static void fuzz_swo(const uint8_t *bytes, size_t size)
{
    if (size <= HEADER_SIZE)
        return;
    g_autoptr(GString) levels = g_string_new(NULL);
    for (size_t i = HEADER_SIZE; i < size; i++)
        for (unsigned left = bytes[i]; left; left--)
            g_string_append_c(levels, (char)(i & 1));
    char name[] = "SWO";
    LogicFormat logic = {1, SAMPLE_RATE, (char *[]){name, NULL}};
    Samples samples = {&logic, (const uint8_t *)levels->str, levels->len};
    Wiring wiring = {.kind = WIRING_SWO, .manchester = bytes[0] & 1};
    wiring.baud = bytes[0] == 1 ? 0 : SAMPLE_RATE / (2 + bytes[0] / 8);
    check_receiver(&wiring, &samples, 1 + bytes[1]);
}

const FuzzTarget logic_targets[] = {{"port", fuzz_port}, {"swo", fuzz_swo}, {"vcd", fuzz_vcd}, {0}};
