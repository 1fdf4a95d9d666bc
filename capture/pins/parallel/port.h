/* Turns a port's words, one for each clock edge, into bytes and triggers.
 * Threads: one at a time for each Port. */
#pragma once

#include "capture/pins/parallel/stage.h"

typedef struct Port Port;

/* In bytes. */
unsigned port_word_size(const Wiring *wiring);

/* Uses the wiring's width, and whether it has TRACECTL. The setting outlives the port. */
Port *port_new(const Setting *setting, const Wiring *wiring);
void port_free(Port *port);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Port, port_free)

/* The bytes may end inside a word. */
void port_feed(Port *port, const uint8_t *bytes, size_t size);
void port_restart(Port *port);

/* The bytes that these words carry. */
GByteArray *port_decode(const Wiring *wiring, const Judge *judge, const uint8_t *words,
                        size_t size);
