/* The input is a byte for the framing and one for the cuts, then what a source delivers. */
#include "capture/deframer.h"
#include "decode/protocol.h"
#include "tests/fuzz/targets.h"

/* Of each ID's bytes, with the gaps and triggers among them. */
typedef struct Digest {
    uint64_t ids[TRACE_ID_COUNT];
} Digest;

static void mix(uint64_t *digest, uint64_t value)
{
    *digest = (*digest ^ (value + 1)) * UINT64_C(0x100000001B3);
}

static void on_data(void *context, unsigned id, const uint8_t *bytes, size_t size)
{
    g_assert(id < TRACE_ID_COUNT);
    for (size_t i = 0; i < size; i++)
        mix(&((Digest *)context)->ids[id], bytes[i]);
}

static void on_gap(void *context, GapReason reason, uint64_t lost_bytes)
{
    for (unsigned id = 0; id < TRACE_ID_COUNT; id++)
        mix(&((Digest *)context)->ids[id], lost_bytes << 16 | (reason + 1) << 8);
}

static void on_trigger(void *context)
{
    on_gap(context, GAP_REASON_COUNT, 0);
}

static int64_t score(void *context G_GNUC_UNUSED, int id G_GNUC_UNUSED, const uint8_t *bytes,
                     size_t size)
{
    return protocol_find("itm", NULL)->score(bytes, size);
}

static Digest deframe(const DeframerOptions *options, const uint8_t *bytes, size_t size,
                      uint32_t cuts)
{
    Digest digest = {0};
    g_autoptr(Deframer) deframer =
        deframer_new(options, &(DeframerSink){on_data, on_gap, on_trigger, score, &digest});
    for (size_t at = 0, piece; at < size; at += piece) {
        piece = fuzz_next_cut(&cuts, size - at);
        g_autofree uint8_t *copy = g_memdup2(bytes + at, piece);
        deframer_feed(deframer, copy, piece);
    }
    deframer_finish(deframer);
    return digest;
}

static void fuzz_deframer(const uint8_t *bytes, size_t size)
{
    if (size < 2)
        return;
    DeframerOptions options = {.framing = (bytes[0] & 0x7F) % (FRAMING_ORBTRACE_LEGACY + 1),
                               .starts_aligned = bytes[0] >> 7};
    Digest whole = deframe(&options, bytes + 2, size - 2, 0);
    Digest cut = deframe(&options, bytes + 2, size - 2, 1 + bytes[1]);
    if (memcmp(&whole, &cut, sizeof whole) != 0)
        g_error("the output differs when the input is cut");
}

const FuzzTarget deframer_targets[] = {{"deframer", fuzz_deframer}, {0}};
