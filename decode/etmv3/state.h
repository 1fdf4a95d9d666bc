/* The ETMv3 decoder's state, which its parts share.
 * Threads: one at a time for each Etmv3. */
#pragma once

#include "decode/etmv3/backlog.h"
#include "decode/etmv3/data.h"
#include "decode/etmv3/follower.h"

enum {
    TIMED_ATOMS_PER_HEADER = 8,
};

/* What the hot loop needs of a byte, if it is a P-header. */
typedef struct HeaderUse {
    uint8_t count;
    uint8_t waits;    /* before its first atom */
    int8_t wait_mask; /* all ones if it has no atom to take them */
    bool valid;
} HeaderUse;

typedef struct Etmv3 {
    Follower follower;
    uint64_t stall;    /* cycles that go to the next instruction */
    uint64_t unplaced; /* cycles of instructions that we could not follow */

    /* Instructions that ran from the flow's PC on, and wait for the rest of their block. */
    unsigned pending;
    unsigned pending_size; /* kept only where each instruction is read */

    bool half_done;  /* the first half of a split Thumb instruction has had its atom */
    bool returning;  /* an M-profile handler has ended, and no address has come since */
    bool count_owed; /* the last I-sync went by without its cycle count */
    DataOwner owner;
    Backlog backlog;

    /* The config's atom table, as the hot loop wants it. */
    HeaderUse header_uses[256];
    uint16_t header_steps[64][TIMED_ATOMS_PER_HEADER]; /* an atom's Ws, and in bit 0 its E */
} Etmv3;

/* Whether the block graph alone is not enough to follow the atoms. */
static inline bool etmv3_reads_each_instruction(const Etmv3Config *config)
{
    return config->split_thumb || etmv3_traces_data(config);
}

/* Acts on the packets of the backlog that are settled. */
void etmv3_execute_settled(Etmv3 *etm);

/* Acts on all of them, and emits what else is held back. */
void etmv3_drain(Follower *follower, uint64_t offset);

/* One instruction completed. */
void etmv3_run_atom(Etmv3 *etm, uint64_t offset, bool passed);

/* A branch packet that has no exception. */
void etmv3_branch(Etmv3 *etm, uint64_t offset, Etmv3Address address);

void etmv3_synchronize(Etmv3 *etm, uint64_t offset, const Etmv3Packet *packet);

void etmv3_prepare_fast(Etmv3 *etm);

/* Takes atoms that cannot be cancelled, and plain branches, straight to the flow. */
size_t etmv3_run_fast(Follower *follower, const uint8_t *bytes, size_t size, uint64_t offset);
