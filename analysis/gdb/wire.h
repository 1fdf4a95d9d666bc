/* The packets of GDB's remote protocol, over any stream of bytes.
 * Threads: one at a time for each Wire. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    WIRE_PACKET_LIMIT = 4096,

    /* GDB skips it between packets, and starts its time limit anew. */
    WIRE_FILLER = ' ',
};

typedef struct Transport {
    /* Gives 0 if it need not wait and nothing has come, and less once the stream has ended. */
    gssize (*receive)(struct Transport *transport, char *bytes, size_t size, bool waits);
    void (*send)(struct Transport *transport, const char *bytes, size_t size);
} Transport;

typedef struct Wire {
    Transport *transport;
    GString *received;
    GString *sent; /* the last packet, in case it is asked for again */
    bool acknowledges;
    bool interrupted; /* whoever heeds it resets it */
    bool ended;
} Wire;

Wire wire_new(Transport *transport);
void wire_clear(Wire *wire);

/* Waits for a sound packet, and gives its content. NULL once the stream has ended. */
char *wire_receive(Wire *wire);

/* Notes an interrupt or the end, without waiting. */
void wire_poll(Wire *wire);

void wire_send(Wire *wire, const char *content);

/* For the debugger's console, while a core runs or a monitor command is answered. */
void wire_print(Wire *wire, const char *text);

void hex_append(GString *text, const void *bytes, size_t size);

/* Takes a hexadecimal number and then the separator, which may be the text's end. */
bool hex_take(const char **text, char separator, uint64_t *value);
