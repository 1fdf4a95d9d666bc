/* What the ETMv3 and PTM decoders do alike: keeping in sync, and acting on their common packets.
 * Threads: one at a time for each Follower. */
#pragma once

#include "decode/etmv3/packet.h"

typedef enum FollowerPhase {
    FOLLOWER_SEEKING_A_SYNC,
    FOLLOWER_SEEKING_I_SYNC,
    FOLLOWER_FOLLOWING,
} FollowerPhase;

/* What both protocols' states begin with. All behind the base is plain data. */
typedef struct Follower {
    ProtocolState base;
    Etmv3Config config;
    Etmv3History history;
    uint64_t last_offset; /* of the last byte taken in sync */
    uint8_t phase;
    uint8_t zeros; /* that the bytes taken so far end in, up to a sync's */
    bool started;  /* an I-sync has been acted on */
    bool opaque;   /* the core is in Jazelle or ThumbEE state */
} Follower;

/* Where the two protocols differ. */
typedef struct Dialect {
    Etmv3Parser *parse;
    void (*describe)(const Etmv3Packet *packet, GString *out);
    /* Takes the packets that it is sure to treat as "take" would, and returns their size. */
    size_t (*run_fast)(Follower *follower, const uint8_t *bytes, size_t size, uint64_t offset);
    void (*take)(Follower *follower, uint64_t offset, const Etmv3Packet *packet);
    /* Emits and forgets all that is held back. May be NULL. */
    void (*drain)(Follower *follower, uint64_t offset);
} Dialect;

/* As Protocol.decode and Protocol.restart. */
size_t follower_decode(Follower *follower, const Dialect *dialect, const uint8_t *bytes,
                       size_t size, uint64_t offset);
bool follower_restart(Follower *follower, const Dialect *dialect);

static inline Location follower_location(Etmv3Address address)
{
    return (Location){address.value, address.isa == ETMV3_ARM ? ISA_A32 : ISA_T32};
}

/* Moves the PC. If the image should have led there too, it warns when it did not. */
void follower_goto(Follower *follower, uint64_t offset, Etmv3Address address, bool predictable);

/* For hot loops: does it for an A32 or T32 address, if there can be nothing to report. */
static inline bool follower_try_goto(Follower *follower, Etmv3Address address)
{
    Flow *flow = follower->base.flow;
    Location location = follower_location(address);
    if (flow->block == BLOCK_INDIRECT) {
        flow->unlinked = location;
        flow->block = graph_find(&flow->graph, location.address, location.isa);
        return true;
    }
    /* A core that broadcasts its branches gives the address where we already are. */
    if (flow->block == BLOCK_UNLINKED)
        return flow->unlinked.address == location.address && flow->unlinked.isa == location.isa;
    const Range *here = &flow->graph.blocks[flow->block].range;
    return flow->block >= BLOCK_FIRST && here->start == location.address &&
           here->isa == location.isa;
}

/* Applies and reports what the packet changes in the context. */
void follower_context(Follower *follower, uint64_t offset, const Etmv3Packet *packet);

/* Reports why the trace begins again at an I-sync that is not periodic. */
void follower_resume(Follower *follower, uint64_t offset, Etmv3Reason reason);

/* Reports a branch packet's exception, and moves to its handler. */
void follower_exception(Follower *follower, uint64_t offset, const Etmv3Packet *packet,
                        bool tail_chained);

/* Cycles that belong to no range. */
void follower_cycles(Follower *follower, uint64_t offset, uint64_t cycles);
void follower_unknown_cycles(Follower *follower, uint64_t offset);

/* Acts on a packet that does not move the PC. */
void follower_report(Follower *follower, uint64_t offset, const Etmv3Packet *packet);
