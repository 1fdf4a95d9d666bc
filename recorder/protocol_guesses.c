#include "recorder/protocol_guesses.h"

#include "base/log.h"
#include "decode/protocol.h"

enum {
    ENOUGH_SIZE = 16384,
};

void protocol_guesses_add(ProtocolGuesses *guesses, unsigned id, const uint8_t *bytes, size_t size)
{
    if (guesses->told[id])
        return;
    if (!guesses->starts[id])
        guesses->starts[id] = g_byte_array_new();
    g_byte_array_append(guesses->starts[id], bytes,
                        MIN(size, ENOUGH_SIZE - guesses->starts[id]->len));
}

void protocol_guesses_tell(ProtocolGuesses *guesses, const char *name, bool all)
{
    for (unsigned id = 0; id < TRACE_ID_COUNT; id++) {
        if (!guesses->starts[id] || !(all || guesses->starts[id]->len == ENOUGH_SIZE))
            continue;
        g_autoptr(GByteArray) start = g_steal_pointer(&guesses->starts[id]);
        const Protocol *protocol = protocol_guess(start->data, start->len);
        if (protocol)
            log_notice("%s: detected --trace %u=%s", name, id, protocol->name);
        else if (start->len == ENOUGH_SIZE)
            log_notice("%s: ID 0x%x fits no trace protocol; it is stored, and tracekeep doctor may "
                       "say why",
                       name, id);
        guesses->told[id] = true;
    }
}

void protocol_guesses_clear(ProtocolGuesses *guesses)
{
    for (unsigned id = 0; id < TRACE_ID_COUNT; id++)
        g_clear_pointer(&guesses->starts[id], g_byte_array_unref);
}
