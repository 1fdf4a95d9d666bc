/* Ties ETMv3 data packets to the latest instruction that transfers data.
 * Threads: one at a time for each DataOwner. */
#pragma once

#include "decode/etmv3/packet.h"
#include "decode/flow/access.h"

/* All zero when no instruction is known to have transfers left. */
typedef struct DataOwner {
    uint32_t pc;
    uint32_t next_address; /* of a transfer that comes without one */
    Access access;         /* its count is that of the transfers left */
    bool knows_pc;
    bool knows_next_address;
    bool cancelled;
} DataOwner;

/* An instruction passed its condition. If it transfers data, what follows is its own. */
void data_note_instruction(DataOwner *owner, const Etmv3Config *config, Location location,
                           uint32_t opcode, bool cancelled);

/* An M-profile core saves or restores registers, with no instruction. */
void data_note_stacking(DataOwner *owner, AccessKind kind);

void data_forget(DataOwner *owner);

void data_report(DataOwner *owner, Batch *batch, uint64_t offset, const Etmv3Packet *packet);
