/* Parses STPv2 packets. Places and lengths count nibbles; a byte's low nibble comes first.
 * Threads: any; it keeps no state. */
#pragma once

#include <glib.h>

#include "decode/event.h"

enum {
    STM_SYNC_ONES = 21, /* so many nibbles of 0xF, then a 0 */
    STM_SYNC_SIZE = 12, /* the most bytes that one touches */
};

typedef enum StmKind {
    STM_BAD,
    STM_NULL,
    STM_SYNC,
    STM_SHORT_SYNC, /* its value is the number of ones; the packet before may have taken the rest */
    STM_VERSION,
    STM_MASTER,
    STM_CHANNEL,
    STM_DATA,
    STM_FLAG,
    STM_TRIGGER,
    STM_FREQUENCY,
    STM_CROSS_SYNC,
    STM_GLOBAL_ERROR,
    STM_MASTER_ERROR,
    STM_CHANNEL_ERROR,
} StmKind;

/* As a version packet numbers them. */
typedef enum StmTimeFormat {
    STM_TIME_DELTA = 2,
    STM_TIME_BINARY,
    STM_TIME_GRAY,
} StmTimeFormat;

typedef struct StmPacket {
    uint64_t value; /* of a version packet, its StmTimeFormat */
    uint64_t time;  /* the low bits of the timestamp, as they were sent */
    uint8_t kind;
    uint8_t value_bits;
    uint8_t time_bits;
    uint8_t final_ones; /* how many nibbles of 0xF it ends in */
    bool marked;
    bool timed;
    bool little_endian; /* a version packet says so of the packets that follow */
    uint8_t length;
} StmPacket;

_Static_assert(sizeof(StmPacket) == 24, "no padding, since decoder states are compared as bytes");

/* Parses the packet at that nibble. False if it is incomplete. */
bool stm_parse(const uint8_t *bytes, size_t size, size_t nibble, bool little_endian,
               StmPacket *packet);

void stm_describe_packet(const StmPacket *packet, GString *out);

/* The byte in which the first sync begins, or NULL. */
const uint8_t *stm_find_sync(const uint8_t *bytes, size_t size);

/* Moves the nibble on to the next sync. With none, to where one may yet begin, and is false. */
bool stm_seek_sync(const uint8_t *bytes, size_t size, size_t *nibble);

int64_t stm_score(const uint8_t *bytes, size_t size);
