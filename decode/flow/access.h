/* Tells what data an A32 or T32 instruction transfers.
 * Threads: any; it keeps no state. */
#pragma once

#include "decode/event.h"

enum {
    ACCESS_MANY = UINT8_MAX, /* a count that the opcode does not settle */
};

typedef enum AccessKind {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_SWAP, /* a read, then a write to the same address */
} AccessKind;

/* What is wider than a word counts as several transfers. */
typedef struct Access {
    uint8_t kind;
    uint8_t size;     /* of each transfer, in bytes; 0 where the core chooses */
    uint8_t count;    /* 0 for an instruction that transfers nothing */
    bool coprocessor; /* between registers, so it has no address */
} Access;

/* The opcode has the form that classify() takes. */
Access access_of(Isa isa, uint32_t opcode);
