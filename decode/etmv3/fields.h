/* The fields and packets that ETMv3 and PTM encode alike.
 * Threads: one at a time for each Etmv3Reader. */
#pragma once

#include "decode/cursor.h"
#include "decode/etmv3/packet.h"

/* One packet in the making. */
typedef struct Etmv3Reader {
    Cursor cursor;
    const Etmv3Config *config;
    Etmv3History history;
    Etmv3Packet *packet;
} Etmv3Reader;

/*
 * Reads a compressed instruction address. Returns bits 7:3 of its last byte if they announce an
 * exception, and else 0.
 */
static inline uint8_t etmv3_read_address(Cursor *cursor, bool alternative, Etmv3Address *address)
{
    uint8_t byte = cursor_byte(cursor);
    uint8_t exception = 0;
    uint64_t bits = byte >> 1 & 0x3F;
    unsigned width = 6;
    for (unsigned i = 1; i < 4 && byte & 0x80; i++) {
        byte = cursor_byte(cursor);
        bool short_byte = alternative && !(byte & 0x80);
        exception = short_byte ? byte & 0x40 : 0;
        bits |= (uint64_t)(byte & 0x7F) << width;
        width += 7 - short_byte;
    }
    if (byte & 0x80) {
        byte = cursor_byte(cursor);
        exception = byte & 0x80 ? byte & 0xF8 : byte & 0x40;
        if (byte & 0x80 || (byte & 0x38) == 0x08)
            address->isa = ETMV3_ARM;
        else if (byte & 0x20)
            address->isa = ETMV3_JAZELLE;
        else if (!(byte & 0x10))
            cursor->malformed = true;
        else if (address->isa != ETMV3_THUMB_EE)
            address->isa = ETMV3_THUMB;
        bits |= (uint64_t)byte << width;
        width = 32;
    }
    unsigned shift = address->isa == ETMV3_ARM ? 2 : address->isa != ETMV3_JAZELLE;
    address->value = replace_low_bits(address->value, bits << shift, width + shift);
    return exception;
}

/* For hot loops: the size of a whole branch packet with only an A32 or T32 address, or else 0. */
static inline size_t etmv3_read_plain_branch(const Etmv3Config *config, const uint8_t *bytes,
                                             size_t size, Etmv3Address *address)
{
    Cursor cursor = {.bytes = bytes, .size = size};
    Etmv3Address target = *address;
    if (etmv3_read_address(&cursor, config->alternative_branches, &target) || cursor.malformed ||
        cursor_is_past_end(&cursor) || target.isa > ETMV3_THUMB || address->isa > ETMV3_THUMB)
        return 0;
    *address = target;
    return cursor.at;
}

/* Thumb and ThumbEE differ in a bit that comes apart from the address. */
static inline void etmv3_set_alternative_isa(Etmv3Reader *reader, bool alternative)
{
    Etmv3Address *address = &reader->history.address;
    if (address->isa == ETMV3_THUMB || address->isa == ETMV3_THUMB_EE)
        address->isa = alternative ? ETMV3_THUMB_EE : ETMV3_THUMB;
}

/* Gives the packet the history's address. */
static inline void etmv3_report_address(Etmv3Reader *reader)
{
    reader->packet->address = reader->history.address.value;
    reader->packet->isa = reader->history.address.isa;
    reader->packet->flags |= ETMV3_HAS_ADDRESS;
}

static inline void etmv3_set_mode(Etmv3Reader *reader, bool non_secure, bool hyp)
{
    reader->packet->flags |= ETMV3_HAS_MODE | (non_secure ? ETMV3_NON_SECURE : 0) |
                             (hyp && reader->config->has_hyp ? ETMV3_HYP : 0);
}

/* The next three are the parts of an I-sync, which the two protocols order differently. */
static inline void etmv3_set_sync_address(Etmv3Reader *reader, uint32_t address,
                                          uint8_t information)
{
    const Etmv3Config *config = reader->config;
    if (!config->ptm && information & 0x10)
        reader->history.address = (Etmv3Address){address, ETMV3_JAZELLE};
    else
        reader->history.address = (Etmv3Address){address & ~1u, address & 1};
    etmv3_set_alternative_isa(reader,
                              information & 4 && (config->ptm || config->minor_version >= 3));
}

static inline void etmv3_set_sync_information(Etmv3Reader *reader, uint8_t information)
{
    reader->packet->reason = bit_field(information, 6, 5);
    reader->packet->flags |= information & 1 ? 0 : ETMV3_IRREGULAR;
    etmv3_set_mode(reader, information & 8, information & 2);
}

static inline void etmv3_read_context_id(Etmv3Reader *reader)
{
    reader->packet->value = cursor_little_endian(&reader->cursor, reader->config->context_id_size);
    reader->packet->flags |= reader->config->context_id_size ? ETMV3_HAS_VALUE : 0;
}

/* Reads the packets that are the same in both protocols, but for PTM's cycle counts. */
Etmv3Kind etmv3_read_common(Etmv3Reader *reader, uint8_t header);

static inline Etmv3Reader etmv3_begin_packet(const Etmv3Config *config, const Etmv3History *history,
                                             const uint8_t *bytes, size_t size, Etmv3Packet *packet)
{
    *packet = (Etmv3Packet){0};
    return (Etmv3Reader){{.bytes = bytes, .size = size}, config, *history, packet};
}

/* Returns what an Etmv3Parser does. A bad packet is one byte long. */
static inline size_t etmv3_end_packet(const Etmv3Reader *reader, Etmv3Kind kind,
                                      Etmv3History *history)
{
    if (cursor_is_past_end(&reader->cursor))
        return 0;
    if (kind == ETMV3_BAD || reader->cursor.malformed) {
        *reader->packet = (Etmv3Packet){.kind = ETMV3_BAD};
        return 1;
    }
    reader->packet->kind = kind;
    *history = reader->history;
    return reader->cursor.at;
}
