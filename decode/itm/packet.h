/* Parses ITM and DWT packets.
 * Threads: any; it keeps no state. */
#pragma once

#include <glib.h>

#include "decode/event.h"

enum {
    ITM_SYNC_ZEROS = 5,

    /* The bits of an ITM_GLOBAL_LOW value. */
    ITM_GLOBAL_LOW_BITS = 26,
    ITM_CLOCK_CHANGED = 1 << 26,
    ITM_HIGH_BITS_FOLLOW = 1 << 27,
};

typedef enum ItmKind {
    ITM_BAD,
    ITM_ZERO,     /* part of a sync */
    ITM_SYNC_END, /* valid only after five zeros */
    ITM_OVERFLOW,
    ITM_LOCAL_TIMESTAMP,
    ITM_GLOBAL_LOW,
    ITM_GLOBAL_HIGH,
    ITM_PAGE,
    ITM_STIMULUS,
    ITM_COUNTER,
    ITM_EXCEPTION,
    ITM_PC_SAMPLE,
    ITM_PMU_OVERFLOW,
    ITM_DATA_PC,
    ITM_DATA_ADDRESS,
    ITM_DATA_VALUE,
} ItmKind;

typedef struct ItmPacket {
    ItmKind kind;
    uint16_t source; /* port, comparator, or a local timestamp's delay bits */
    uint8_t size;    /* of the payload */
    bool write;
    uint64_t value;
} ItmPacket;

_Static_assert(sizeof(ItmPacket) == 16, "no padding, since decoder states are compared as bytes");

/* Returns the packet's size, or 0 if it is incomplete. */
size_t itm_parse(const uint8_t *bytes, size_t size, ItmPacket *packet);

/* Armv8-M's one-byte form of ITM_DATA_PC that says only that the comparator matched. */
static inline bool itm_is_bare_match(const ItmPacket *packet)
{
    return packet->kind == ITM_DATA_PC && packet->size == 1 && packet->value & 1;
}

void itm_describe_packet(const ItmPacket *packet, GString *out);

const uint8_t *itm_find_sync(const uint8_t *bytes, size_t size);
int64_t itm_score(const uint8_t *bytes, size_t size);
