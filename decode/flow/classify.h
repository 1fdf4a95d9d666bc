/* Tells what an instruction does to the program flow.
 * Threads: any; it keeps no state. */
#pragma once

#include "decode/event.h"

typedef struct Instruction {
    uint64_t target; /* of a direct branch */
    Isa target_isa;
    BranchKind branch;
    bool indirect;
    bool conditional; /* by its own encoding; an IT block can make any T32 instruction so */
    uint8_t size;
} Instruction;

static inline bool t32_is_wide(uint16_t first_halfword)
{
    return first_halfword >= 0xE800;
}

/* A wide T32 opcode has its first halfword in the upper half. */
Instruction classify(Isa isa, uint64_t address, uint32_t opcode);
