/*
 * One input describes a whole decode: a byte each for the core, the cuts and the place of a gap;
 * a count of registers, each an index and four bytes that flip its usual bits; a count of code
 * words, and those; then trace.
 */
#include "decode/decoder.h"
#include "analysis/formats/event_json.h"
#include "analysis/formats/event_text.h"
#include "decode/cursor.h"
#include "tests/fuzz/targets.h"

enum {
    EVENT_LIMIT = 20000,
    EVENTS_SHOWN = 24,
    REGISTER_LIMIT = 7,
};

typedef struct Scene {
    UnitSettings unit;
    CodeMap *code;
    uint32_t cuts;
    const uint8_t *trace;
    size_t size;
    size_t gap; /* its place in the trace, or 0 for none */
} Scene;

static void read_registers(Cursor *input, UnitSettings *unit)
{
    unsigned known = g_strv_length((char **)unit->protocol->registers);
    for (unsigned count = cursor_byte(input) & REGISTER_LIMIT; count; count--) {
        const char *name = unit->protocol->registers[cursor_byte(input) % known];
        uint32_t value = unit_register(unit, name) ^ cursor_little_endian(input, 4);
        g_hash_table_insert(unit->registers, (char *)name, GUINT_TO_POINTER(value));
    }
}

static GBytes *read_bytes(Cursor *input, size_t most)
{
    size_t at = MIN(input->at, input->size);
    size_t size = MIN(most, input->size - at);
    input->at = at + size;
    return g_bytes_new(input->bytes + at, size);
}

/* At the bottom of memory, at its top for 32 and 64 bits, and elsewhere for one context. */
static void read_code(Cursor *input, CodeMap *code)
{
    g_autoptr(GBytes) content = read_bytes(input, 4 * cursor_byte(input));
    uint64_t size = g_bytes_get_size(content);
    const uint64_t addresses[] = {2, 0, (UINT64_C(1) << 32) - size, -size};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
        g_autoptr(Image) image = image_new_raw(content, addresses[i]);
        code_map_add(code, image, &(Context){.el = 2, .known = i ? 0 : CONTEXT_EL});
    }
}

static bool collect(void *context, const Event *events, size_t count)
{
    GArray *kept = context;
    g_array_append_vals(kept, events, MIN(count, EVENT_LIMIT - kept->len));
    return kept->len < EVENT_LIMIT;
}

/* Each piece is a copy, so that a read past it is seen. */
static void feed(Decoder *decoder, const uint8_t *bytes, size_t size, uint32_t cuts)
{
    for (size_t at = 0, piece; at < size; at += piece) {
        piece = fuzz_next_cut(&cuts, size - at);
        g_autofree uint8_t *copy = g_memdup2(bytes + at, piece);
        if (!decoder_feed(decoder, copy, piece))
            return;
    }
}

static GArray *decode(const Scene *scene, bool reference, uint32_t cuts)
{
    GArray *events = g_array_new(false, false, sizeof(Event));
    g_autoptr(Decoder) decoder = decoder_new(&scene->unit, scene->code, 0, collect, events, NULL);
    if (!decoder)
        return events;
    if (reference)
        decoder_use_reference(decoder);
    feed(decoder, scene->trace, scene->gap, cuts);
    if (scene->gap)
        decoder_gap(decoder, GAP_SOURCE_LOST, 0);
    feed(decoder, scene->trace + scene->gap, scene->size - scene->gap, cuts);
    decoder_finish(decoder, false);
    return events;
}

static bool same_range(const Range *a, const Range *b)
{
    return a->start == b->start && a->size == b->size && a->count == b->count && a->isa == b->isa &&
           a->branch == b->branch && a->indirect == b->indirect;
}

/* Padding and block numbers may differ. */
static bool same_event(const Event *a, const Event *b)
{
    if (a->offset != b->offset || a->type != b->type || a->flags != b->flags ||
        a->cycles != b->cycles)
        return false;
    if (a->type == EVENT_RANGE)
        return same_range(&a->range, &b->range);
    if (memcmp((const char *)a, (const char *)b, sizeof *a) == 0)
        return true;
    json_auto_t *left = event_json(a);
    json_auto_t *right = event_json(b);
    return json_equal(left, right);
}

static void compare(const GArray *expected, GArray *events, const char *how)
{
    for (unsigned i = 0; i < MAX(expected->len, events->len); i++)
        if (i == expected->len || i == events->len ||
            !same_event(&g_array_index(expected, Event, i), &g_array_index(events, Event, i)))
            g_error("event %u of %u differs %s", i, expected->len, how);
    g_array_unref(events);
}

static void check_events(const Scene *scene, const GArray *events)
{
    unsigned shown = 0;
    for (unsigned i = 0; i < events->len; i++) {
        const Event *event = &g_array_index(events, Event, i);
        g_assert(event->offset <= scene->size);
        if (event->type == EVENT_RANGE) {
            g_assert(event->range.count);
        } else if (shown++ < EVENTS_SHOWN) {
            g_free(event_text(event));
            json_decref(event_json(event));
        }
    }
}

void fuzz_decoder(const char *protocol, const uint8_t *bytes, size_t size)
{
    static const char *const cores[] = {NULL,        "cortex-m3", "cortex-m7",  "cortex-m33",
                                        "cortex-r5", "cortex-a9", "cortex-a53", "cortex-a15"};
    Cursor input = {.bytes = bytes, .size = size};
    const char *core = cores[cursor_byte(&input) % G_N_ELEMENTS(cores)];
    g_autoptr(GHashTable) registers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(CodeMap) code = code_map_new();
    Scene scene = {
        .unit = {protocol_find(protocol, NULL), core ? core_find(core, NULL) : NULL, registers},
        .code = code,
        .cuts = 1 + cursor_byte(&input),
    };
    g_assert(scene.unit.protocol);
    size_t gap = cursor_byte(&input);
    read_registers(&input, &scene.unit);
    read_code(&input, code);
    g_autoptr(GBytes) trace = read_bytes(&input, size);
    scene.trace = g_bytes_get_data(trace, &scene.size);
    scene.gap = MIN(gap, scene.size);
    if (!scene.size)
        return;

    scene.unit.protocol->score(scene.trace, scene.size);
    const uint8_t *sync = scene.unit.protocol->find_sync(scene.trace, scene.size);
    g_assert(!sync || (sync >= scene.trace && sync < scene.trace + scene.size));
    g_autoptr(GArray) expected = decode(&scene, true, 0);
    check_events(&scene, expected);
    compare(expected, decode(&scene, false, 0), "on the fast path");
    compare(expected, decode(&scene, false, scene.cuts), "when the input is cut");
}
