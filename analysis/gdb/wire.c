#include "analysis/gdb/wire.h"

#include <string.h>

enum {
    INTERRUPT = 3,
    CHECKSUM_SIZE = 2,
    RECEIVED_LIMIT = 4 * WIRE_PACKET_LIMIT,
};

Wire wire_new(Transport *transport)
{
    return (Wire){transport, g_string_new(NULL), g_string_new(NULL), .acknowledges = true};
}

void wire_clear(Wire *wire)
{
    g_string_free(wire->received, true);
    g_string_free(wire->sent, true);
}

static void send_text(Wire *wire, const char *text)
{
    wire->transport->send(wire->transport, text, strlen(text));
}

static void read_more(Wire *wire, bool waits)
{
    char bytes[WIRE_PACKET_LIMIT];
    gssize size = wire->transport->receive(wire->transport, bytes, sizeof bytes, waits);
    wire->ended |= size < 0;
    g_string_append_len(wire->received, bytes, MAX(size, 0));
}

static void take_bytes_between_packets(Wire *wire)
{
    size_t count = 0;
    for (; count < wire->received->len && wire->received->str[count] != '$'; count++) {
        wire->interrupted |= wire->received->str[count] == INTERRUPT;
        if (wire->received->str[count] == '-' && wire->acknowledges)
            send_text(wire, wire->sent->str);
    }
    g_string_erase(wire->received, 0, (gssize)count);
}

void wire_poll(Wire *wire)
{
    if (!wire->ended && wire->received->len < RECEIVED_LIMIT)
        read_more(wire, false);
    take_bytes_between_packets(wire);
}

static unsigned checksum(const char *bytes, size_t size)
{
    uint8_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum += bytes[i];
    return sum;
}

char *wire_receive(Wire *wire)
{
    for (GString *received = wire->received;;) {
        take_bytes_between_packets(wire);
        const char *end = memchr(received->str, '#', received->len);
        size_t size = end ? (size_t)(end - received->str) + 1 + CHECKSUM_SIZE : SIZE_MAX;
        if (size > received->len && received->len < RECEIVED_LIMIT) {
            if (wire->ended)
                return NULL;
            read_more(wire, true);
            continue;
        }
        const char *content = received->str + 1;
        bool is_sound = end && size <= received->len && g_ascii_isxdigit(end[2]) &&
                        g_ascii_xdigit_value(end[1]) * 16 + g_ascii_xdigit_value(end[2]) ==
                            (int)checksum(content, end - content);
        char *packet = is_sound ? g_strndup(content, end - content) : NULL;
        g_string_erase(received, 0, (gssize)MIN(size, received->len));
        if (wire->acknowledges)
            send_text(wire, is_sound ? "+" : "-");
        if (packet)
            return packet;
    }
}

void wire_send(Wire *wire, const char *content)
{
    g_string_printf(wire->sent, "$%s#%02x", content, checksum(content, strlen(content)));
    send_text(wire, wire->sent->str);
}

void wire_print(Wire *wire, const char *text)
{
    for (size_t left = strlen(text); left;) {
        size_t part = MIN(left, WIRE_PACKET_LIMIT / 4);
        g_autoptr(GString) packet = g_string_new("O");
        hex_append(packet, text, part);
        wire_send(wire, packet->str);
        text += part;
        left -= part;
    }
}

void hex_append(GString *text, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
}

bool hex_take(const char **text, char separator, uint64_t *value)
{
    const char *end = strchrnul(*text, separator);
    g_autofree char *digits = g_strndup(*text, end - *text);
    *text = end + (*end != 0);
    return g_ascii_string_to_unsigned(digits, 16, 0, UINT64_MAX, value, NULL);
}
