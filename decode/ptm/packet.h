/* Parses PTM packets, and undoes their compression. It knows nothing of the code.
 * Threads: one at a time for each Etmv3History. */
#pragma once

#include "decode/cursor.h"
#include "decode/etmv3/packet.h"

typedef Etmv3Packet PtmPacket;

/* The first byte holds four bits, and may be an atom's header too. */
static inline uint32_t ptm_read_cycles(Cursor *cursor)
{
    uint8_t first = cursor_byte(cursor);
    /* One byte is about as likely as two, so no branch tells those apart. */
    unsigned more = bit_field(first, 6, 6);
    uint32_t high = cursor_byte(cursor) & -more;
    cursor->at -= !more;
    if (high & 0x80)
        high = cursor_update(cursor, 0, 3, 7) << 7 | (high & 0x7F);
    return high << 4 | bit_field(first, 5, 2);
}

Etmv3Parser ptm_parse;

void ptm_describe_packet(const PtmPacket *packet, GString *out);
