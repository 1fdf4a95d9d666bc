/* Parses ETMv3 packets, and undoes their compression. It knows nothing of the code. PTM grew out of
 * ETMv3, and its packets parse to the same type.
 * Threads: one at a time for each Etmv3History. */
#pragma once

#include "decode/etmv3/config.h"

enum {
    ETMV3_SYNC_SIZE = 6,
};

typedef enum Etmv3Kind {
    ETMV3_BAD,
    ETMV3_IGNORE,
    ETMV3_A_SYNC,
    ETMV3_I_SYNC,
    ETMV3_ATOMS,
    ETMV3_WAIT, /* a P-header with nothing but Ws */
    ETMV3_BRANCH,
    ETMV3_WAYPOINT_UPDATE, /* only in PTM */
    ETMV3_CYCLE_COUNT,
    ETMV3_CONTEXT_ID,
    ETMV3_VMID,
    ETMV3_TIMESTAMP,
    ETMV3_TRIGGER,
    ETMV3_EXCEPTION_ENTRY,
    ETMV3_EXCEPTION_EXIT,
    ETMV3_DATA,
    ETMV3_VALUE_NOT_TRACED,
    ETMV3_PLACEHOLDER,
    ETMV3_LATE_VALUE, /* out-of-order data */
    ETMV3_STORE_FAILED,
    ETMV3_DATA_SUPPRESSED,
} Etmv3Kind;

typedef enum Etmv3Flag {
    ETMV3_HAS_ADDRESS = 1 << 0,
    ETMV3_HAS_VALUE = 1 << 1, /* a data value, or the context ID of an I-sync */
    ETMV3_HAS_CYCLES = 1 << 2,
    ETMV3_HAS_MODE = 1 << 3, /* the next two are given */
    ETMV3_NON_SECURE = 1 << 4,
    ETMV3_HYP = 1 << 5,
    ETMV3_HAS_EXCEPTION = 1 << 6,
    ETMV3_OLD_EXCEPTION = 1 << 7, /* numbered as in the deprecated form of the fifth address byte */
    ETMV3_CANCEL = 1 << 8,        /* the last instruction did not complete */
    ETMV3_IN_PROGRESS = 1 << 9,   /* an I-sync that names a load or store under way */
    ETMV3_PARTIAL = 1 << 10,      /* compressed against a full address or time that we never saw */
    ETMV3_IRREGULAR = 1 << 11,    /* an I-sync whose fixed bits are wrong */
    ETMV3_FAILED = 1 << 12,       /* a store that a later packet reports as failed */
} Etmv3Flag;

typedef enum Etmv3Isa {
    ETMV3_ARM,
    ETMV3_THUMB,
    ETMV3_JAZELLE,
    ETMV3_THUMB_EE,
} Etmv3Isa;

typedef enum Etmv3Reason {
    ETMV3_PERIODIC,
    ETMV3_TRACE_ON,
    ETMV3_OVERFLOW,
    ETMV3_DEBUG_EXIT,
} Etmv3Reason;

typedef struct Etmv3Packet {
    uint64_t value; /* timestamp, context ID, VMID, data, or a number of Ws */
    uint32_t address;
    uint32_t transfer_pc; /* with ETMV3_IN_PROGRESS */
    uint32_t cycles;
    Etmv3Atoms atoms;
    uint16_t flags;
    uint16_t exception;
    uint8_t kind;
    uint8_t isa;
    uint8_t reason;
    uint8_t tag; /* ties a late value to its placeholder */
} Etmv3Packet;

_Static_assert(sizeof(Etmv3Packet) == 32, "states are compared as bytes, so it has no padding");

typedef struct Etmv3Address {
    uint32_t value;
    uint32_t isa;
} Etmv3Address;

/* What packets are compressed against. */
typedef struct Etmv3History {
    uint64_t timestamp; /* as sent, which may be in Gray code */
    Etmv3Address address;
    uint32_t data_address;
    uint16_t knows_timestamp;
    uint16_t knows_data_address;
} Etmv3History;

_Static_assert(sizeof(Etmv3History) == 24, "states are compared as bytes, so it has no padding");

/* Returns the packet's size, or 0 if it is incomplete, which leaves the history as it was. */
typedef size_t Etmv3Parser(const Etmv3Config *config, Etmv3History *history, const uint8_t *bytes,
                           size_t size, Etmv3Packet *packet);

Etmv3Parser etmv3_parse;

void etmv3_describe_packet(const Etmv3Packet *packet, GString *out);

const uint8_t *etmv3_find_sync(const uint8_t *bytes, size_t size);
