/* Reads the fields of one packet. Past the end it reads zeros, and the packet is incomplete.
 * Threads: one at a time for each Cursor. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Cursor {
    const uint8_t *bytes;
    size_t size;
    size_t at;
    bool malformed;
} Cursor;

static inline bool cursor_is_past_end(const Cursor *cursor)
{
    return cursor->at > cursor->size;
}

static inline uint8_t cursor_byte(Cursor *cursor)
{
    size_t at = cursor->at++;
    return at < cursor->size ? cursor->bytes[at] : 0;
}

static inline uint64_t cursor_little_endian(Cursor *cursor, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)cursor_byte(cursor) << (8 * i);
    return value;
}

/* 7-bit groups, lowest first, with bit 7 set when another follows. A longer one is malformed. */
static inline uint64_t cursor_varint(Cursor *cursor, unsigned most_bytes)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < most_bytes; i++) {
        uint8_t byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7F) << (7 * i);
        if (!(byte & 0x80))
            return value;
    }
    cursor->malformed = true;
    return value;
}

static inline uint64_t replace_low_bits(uint64_t old, uint64_t update, unsigned bits)
{
    uint64_t mask = bits >= 64 ? UINT64_MAX : (UINT64_C(1) << bits) - 1;
    return (old & ~mask) | (update & mask);
}

/* Like a varint, but the last possible byte has no flag. It replaces the low bits of old. */
static inline uint64_t cursor_update(Cursor *cursor, uint64_t old, unsigned most_bytes,
                                     unsigned last_byte_bits)
{
    uint64_t value = 0;
    unsigned bits = 0;
    for (unsigned i = 1; i < most_bytes; i++) {
        uint8_t byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7F) << bits;
        bits += 7;
        if (!(byte & 0x80))
            return replace_low_bits(old, value, bits);
    }
    value |= (uint64_t)cursor_byte(cursor) << bits;
    return replace_low_bits(old, value, bits + last_byte_bits);
}

static inline uint32_t bit_field(uint64_t value, unsigned high, unsigned low)
{
    return (value >> low) & ((UINT64_C(2) << (high - low)) - 1);
}
