/* Holds ETMv3 packets until no later one can amend them: by cancelling an instruction, by giving an
 * I-sync its cycle count or a placeholder its value, or by failing a store.
 * Threads: one at a time for each Backlog. */
#pragma once

#include "decode/etmv3/packet.h"

enum {
    BACKLOG_SIZE = 128,
};

typedef enum Awaited {
    AWAITS_NOTHING,
    AWAITS_COMPLETION,
    AWAITS_CYCLE_COUNT,
    AWAITS_VALUE,
} Awaited;

typedef struct HeldPacket {
    Etmv3Packet packet;
    uint64_t offset;
} HeldPacket;

/* Oldest first, and zero behind the last, so that equal backlogs are equal as bytes. */
typedef struct Backlog {
    unsigned count;
    unsigned last_transfer; /* 1 + the index of one that the latest packet gave its value, or 0 */
    uint8_t awaits[BACKLOG_SIZE];
    HeldPacket held[BACKLOG_SIZE];
} Backlog;

/* There must be room, which there is once the settled packets are dropped. */
void backlog_add(Backlog *backlog, const Etmv3Config *config, uint64_t offset,
                 const Etmv3Packet *packet);

/* The packets that await this are to go without it. */
void backlog_stop_awaiting(Backlog *backlog, Awaited awaited);

/* How many of the oldest are final. A full backlog gives up on the first. */
unsigned backlog_settled(const Backlog *backlog);

void backlog_drop(Backlog *backlog, unsigned count);
