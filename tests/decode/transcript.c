#include "tests/decode/transcript.h"

#include "analysis/formats/event_json.h"
#include "analysis/formats/event_text.h"
#include "decode/decoder.h"

GBytes *bytes_from_hex(const char *hex)
{
    GByteArray *bytes = g_byte_array_new();
    for (; *hex; hex++) {
        if (*hex == ' ')
            continue;
        uint8_t byte = g_ascii_xdigit_value(hex[0]) << 4 | g_ascii_xdigit_value(hex[1]);
        g_byte_array_append(bytes, &byte, 1);
        hex++;
    }
    return g_byte_array_free_to_bytes(bytes);
}

static bool collect(void *array, const Event *events, size_t count)
{
    g_array_append_vals(array, events, count);
    return true;
}

GArray *transcript_events(const char *protocol, GBytes *input, size_t step)
{
    GArray *events = g_array_new(false, false, sizeof(Event));
    g_autoptr(CodeMap) code = code_map_new();
    UnitSettings unit = {.protocol = protocol_find(protocol, NULL)};
    g_autoptr(Decoder) decoder = decoder_new(&unit, code, 0, collect, events, NULL);
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    for (size_t at = 0; at < size; at += MIN(step, size - at))
        decoder_feed(decoder, bytes + at, MIN(step, size - at));
    decoder_finish(decoder, false);
    return events;
}

void assert_transcript(const char *protocol, GBytes *input, const char *expected)
{
    g_autoptr(GArray) whole = transcript_events(protocol, input, SIZE_MAX);
    g_autoptr(GString) words = g_string_new(NULL);
    for (unsigned i = 0; i < whole->len; i++) {
        const Event *event = &g_array_index(whole, Event, i);
        g_autofree char *text = event_text(event);
        g_string_append_printf(words, "%s%s%s", i ? "; " : "", text,
                               event->flags & EVENT_UNSYNCED ? " (unsynced)" : "");
    }
    assert_string_equal(words->str, expected);
    for (size_t step = 1; step < g_bytes_get_size(input); step++) {
        g_autoptr(GArray) cut = transcript_events(protocol, input, step);
        assert_int_equal(cut->len, whole->len);
        assert_memory_equal(cut->data, whole->data, whole->len * sizeof(Event));
    }
}

void assert_last_json(const char *protocol, GBytes *input, const char *expected)
{
    g_autoptr(GArray) events = transcript_events(protocol, input, SIZE_MAX);
    assert_true(events->len);
    json_auto_t *json = event_json(&g_array_index(events, Event, events->len - 1));
    g_autofree char *text = g_strdelimit(json_dumps(json, JSON_COMPACT), "\"", '\'');
    assert_string_equal(text, expected);
}

static ProtocolState *state_after(const Protocol *protocol, const uint8_t *bytes, size_t from,
                                  size_t size)
{
    g_autoptr(GArray) events = g_array_new(false, false, sizeof(Event));
    g_autofree Batch *batch = g_new(Batch, 1);
    batch_init(batch, collect, events);
    ProtocolState *state = g_malloc0(protocol->state_size);
    state->batch = batch;
    assert_succeeds(protocol->open(state, &(UnitSettings){.protocol = protocol}, &error));
    protocol->decode(state, bytes + from, size - from, from);
    return state;
}

void assert_states_meet(const char *name, GBytes *input)
{
    const Protocol *protocol = protocol_find(name, NULL);
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(input, &size);
    size_t last = 0;
    for (const uint8_t *at = bytes; (at = protocol->find_sync(at, bytes + size - at)); at++)
        last = at - bytes;
    assert_true(last);
    g_autofree ProtocolState *early = state_after(protocol, bytes, 0, size);
    g_autofree ProtocolState *late = state_after(protocol, bytes, last, size);
    assert_memory_equal(early + 1, late + 1, protocol->state_size - sizeof(ProtocolState));
}
