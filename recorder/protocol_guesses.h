/* Says which protocol each undescribed ID seems to carry, while it is being stored.
 * Threads: one at a time for each ProtocolGuesses; its intake's. */
#pragma once

#include "capture/deframer.h"

typedef struct ProtocolGuesses {
    GByteArray *starts[TRACE_ID_COUNT];
    bool told[TRACE_ID_COUNT];
} ProtocolGuesses;

void protocol_guesses_add(ProtocolGuesses *guesses, unsigned id, const uint8_t *bytes, size_t size);

/* Tells of the IDs that have had enough bytes, or of all. name is the source's. */
void protocol_guesses_tell(ProtocolGuesses *guesses, const char *name, bool all);

void protocol_guesses_clear(ProtocolGuesses *guesses);
