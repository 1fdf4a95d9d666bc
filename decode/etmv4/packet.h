/* Parses ETMv4 and ETE packets, and undoes their compression. It knows nothing of the code.
 * Threads: one at a time for each Etmv4History. */
#pragma once

#include "decode/etmv4/config.h"

enum {
    ETMV4_SYNC_SIZE = 12,
};

typedef enum Etmv4Kind {
    ETMV4_BAD,
    ETMV4_IGNORED,
    ETMV4_SYNC,
    ETMV4_SHORT_SYNC, /* the packet before it took some of its zeros, so that one was garbage */
    ETMV4_DISCARD,
    ETMV4_OVERFLOW,
    ETMV4_TRACE_INFO,
    ETMV4_RESOLVE, /* only commits, cancels or mispredicts */
    ETMV4_ATOMS,
    ETMV4_ADDRESS,
    ETMV4_CONTEXT,
    ETMV4_SOURCE_ADDRESS,
    ETMV4_Q,
    ETMV4_EXCEPTION,
    ETMV4_EXCEPTION_RETURN,
    ETMV4_FUNCTION_RETURN,
    ETMV4_TRACE_ON,
    ETMV4_TRANSACTION,
    ETMV4_TIMESTAMP,
    ETMV4_TIMESTAMP_MARKER,
    ETMV4_CYCLES,
    ETMV4_EVENT,
    ETMV4_INSTRUMENTATION,
} Etmv4Kind;

typedef struct Etmv4Address {
    uint64_t value;
    bool thumb; /* instruction set 1 */
} Etmv4Address;

/* Oldest first from bit 0; a set bit is an E. */
typedef struct Atoms {
    uint32_t bits : 24;
    uint32_t count : 8;
} Atoms;

typedef struct Etmv4Packet {
    Etmv4Kind kind;
    Atoms atoms;
    uint32_t commits;
    uint32_t cancels;
    bool mispredict;
    bool has_address;
    bool has_context;
    bool has_count;
    bool aarch64;      /* with a context */
    bool after_branch; /* an exception's address is also the last branch's target */
    uint32_t count;    /* of cycles, instructions, or elements speculative at a Trace Info */
    uint64_t value;    /* timestamp, exception number, event mask, TransactionStep, data */
    Etmv4Address address;
    Context context;
} Etmv4Packet;

/* What packets are compressed against. */
typedef struct Etmv4History {
    Etmv4Address addresses[3];
    uint64_t timestamp;
    uint32_t cycle_threshold;
    bool aarch64;
} Etmv4History;

/* By header; the count is 0 for a header that is no atom packet. */
extern const Atoms etmv4_atoms[256];

/* Returns the packet's size, or 0 if it is incomplete, which leaves the history as it was. */
size_t etmv4_parse(const Etmv4Config *config, Etmv4History *history, const uint8_t *bytes,
                   size_t size, Etmv4Packet *packet);

void etmv4_describe_packet(const Etmv4Packet *packet, GString *out);

const uint8_t *etmv4_find_sync(const uint8_t *bytes, size_t size);
int64_t etmv4_score(const uint8_t *bytes, size_t size);
int64_t etmv4_score_against(const uint8_t *bytes, size_t size, int64_t rival);

static inline void etmv4_remember(Etmv4History *history, Etmv4Address address)
{
    history->addresses[2] = history->addresses[1];
    history->addresses[1] = history->addresses[0];
    history->addresses[0] = address;
}

/* From the four or eight bytes of a long form, whose first ones hold seven bits each. */
static inline uint64_t etmv4_long_address(uint64_t raw, bool thumb)
{
    return thumb ? (raw & 0x7F) << 1 | (raw & ~UINT64_C(0xFF))
                 : (raw & 0x7F) << 2 | (raw & 0x7F00) << 1 | (raw & ~UINT64_C(0xFFFF));
}
