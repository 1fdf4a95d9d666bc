#include "tests/decode/rig.h"

#include <inttypes.h>

#include "analysis/formats/event_text.h"
#include "decode/exception.h"

static bool collect(void *array, const Event *events, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Event *from = &events[i];
        const Range *range = &from->range;

        /* Field by field, since hot loops leave a range's padding as it was. */
        g_array_set_size(array, ((GArray *)array)->len + 1);
        Event *to = &g_array_index((GArray *)array, Event, ((GArray *)array)->len - 1);
        to->offset = from->offset;
        to->type = from->type;
        to->flags = from->flags;
        to->cycles = from->cycles;
        if (from->type == EVENT_CONTEXT) {
            context_update(&to->context, &from->context);
        } else if (from->type == EVENT_RANGE) {
            to->range.start = range->start;
            to->range.size = range->size;
            to->range.count = range->count;
            to->range.isa = range->isa;
            to->range.branch = range->branch;
            to->range.indirect = range->indirect;
        } else {
            memcpy(&to->data, &from->data, sizeof to->data);
        }
    }
    return true;
}

GArray *rig_events(const UnitSettings *unit, const CodeMap *code, GBytes *input, size_t step,
                   bool reference)
{
    GArray *events = g_array_new(false, true, sizeof(Event));
    g_autoptr(Decoder) decoder = NULL;
    assert_succeeds(decoder = decoder_new(unit, code, 0, collect, events, &error));
    if (reference)
        decoder_use_reference(decoder);
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    for (size_t at = 0; at < size; at += MIN(step, size - at))
        decoder_feed(decoder, bytes + at, MIN(step, size - at));
    decoder_finish(decoder, false);
    return events;
}

void assert_paths_agree(const UnitSettings *unit, const CodeMap *code, GBytes *input, size_t step)
{
    g_autoptr(GArray) plain = rig_events(unit, code, input, SIZE_MAX, true);
    const Event *wanted = (const Event *)plain->data;
    for (unsigned i = 1; i < plain->len; i++)
        assert_true(wanted[i - 1].offset <= wanted[i].offset);
    const size_t steps[] = {step, SIZE_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autoptr(GArray) fast = rig_events(unit, code, input, steps[i], false);
        assert_int_equal(fast->len, plain->len);
        assert_true(!plain->len || !memcmp(fast->data, wanted, plain->len * sizeof(Event)));
    }
}

static UnitSettings unit_of(Rig rig, GHashTable *registers)
{
    g_hash_table_insert(registers, (char *)"ETMCR", GUINT_TO_POINTER(rig.etmcr));
    if (rig.etmidr)
        g_hash_table_insert(registers, (char *)"ETMIDR", GUINT_TO_POINTER(rig.etmidr));
    if (rig.etmccer)
        g_hash_table_insert(registers, (char *)"ETMCCER", GUINT_TO_POINTER(rig.etmccer));
    const Core *core = core_find(rig.core, NULL);
    return (UnitSettings){protocol_find(core->protocol, NULL), core, registers};
}

GArray *rig_decode(Rig rig, const char *trace)
{
    g_autoptr(GHashTable) registers = g_hash_table_new(g_str_hash, g_str_equal);
    UnitSettings unit = unit_of(rig, registers);
    g_autoptr(GBytes) content = bytes_from_hex(rig.code);
    g_autoptr(Image) image = image_new_raw(content, 0x1000);
    g_autoptr(CodeMap) code = code_map_new();
    code_map_add(code, image, &(Context){0});
    g_autoptr(GBytes) input = bytes_from_hex(trace);
    for (size_t step = 1; step < 8; step++)
        assert_paths_agree(&unit, code, input, step);
    return rig_events(&unit, code, input, SIZE_MAX, false);
}

static void shorten(const Event *event, GString *out)
{
    g_autofree char *text = event_text(event);
    switch (event->type) {
    case EVENT_RANGE:
        g_string_append_printf(out, "%" PRIx64 "-%" PRIx64, event->range.start,
                               range_end(&event->range));
        break;
    case EVENT_CYCLES:
        g_string_append(out, event->flags & EVENT_TIMED ? "" : "@?");
        break;
    case EVENT_EXCEPTION:
        g_string_append(out, exception_name(event->exception.scheme, event->exception.number).text);
        g_string_append(out, event->exception.tail_chained ? " chained" : "");
        if (!(event->flags & EVENT_NO_ADDRESS))
            g_string_append_printf(out, " at %" PRIx64, event->exception.return_address);
        break;
    case EVENT_DATA:
        g_string_append(out, text);
        if (event->data.size)
            g_string_append_printf(out, "/%u", event->data.size);
        break;
    case EVENT_GAP:
        g_string_append(out, gap_reason_name(event->gap.reason));
        break;
    case EVENT_WARNING:
        g_string_append(out, "warning");
        break;
    default:
        g_string_append_printf(out, "%s%s", text, event->flags & EVENT_UNSYNCED ? "?" : "");
    }
    if (event->flags & EVENT_TIMED)
        g_string_append_printf(out, "@%u", event->cycles);
}

void assert_decodes(Rig rig, const char *trace, const char *expected)
{
    g_autoptr(GArray) events = rig_decode(rig, trace);
    g_autoptr(GString) words = g_string_new(NULL);
    for (unsigned i = 0; i < events->len; i++) {
        const Event *event = &g_array_index(events, Event, i);
        if (event->type == EVENT_CONTEXT && !strstr(expected, "context"))
            continue;
        g_string_append(words, words->len ? "; " : "");
        shorten(event, words);
    }
    assert_string_equal(words->str, expected);
}

static bool drop_events(void *context G_GNUC_UNUSED, const Event *events G_GNUC_UNUSED,
                        size_t count G_GNUC_UNUSED)
{
    return true;
}

static bool list_packet(void *context, const ListedPacket *packet)
{
    GString *words = context;
    g_string_append_printf(words, "%s%s", words->len ? "; " : "", packet->text);
    return true;
}

void assert_packets(Rig rig, const char *trace, const char *expected)
{
    g_autoptr(GHashTable) registers = g_hash_table_new(g_str_hash, g_str_equal);
    UnitSettings unit = unit_of(rig, registers);
    g_autoptr(CodeMap) code = code_map_new();
    g_autoptr(GString) words = g_string_new(NULL);
    g_autoptr(Decoder) decoder = decoder_new(&unit, code, 0, drop_events, words, NULL);
    g_autoptr(GBytes) input = bytes_from_hex(trace);
    decoder_list_packets(decoder, list_packet);
    decoder_feed(decoder, g_bytes_get_data(input, NULL), g_bytes_get_size(input));
    assert_string_equal(words->str, expected);
}
