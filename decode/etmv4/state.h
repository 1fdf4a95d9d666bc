/* The ETMv4 decoder's state, which its parts share.
 * Threads: one at a time for each Etmv4. */
#pragma once

#include "decode/etmv4/queue.h"

typedef enum Etmv4Phase {
    ETMV4_SEEKING_SYNC,
    ETMV4_SEEKING_INFO,
    ETMV4_DOUBTING_SYNC, /* after a short sync: a Trace Info must come next */
    ETMV4_FOLLOWING,
} Etmv4Phase;

typedef struct Etmv4 {
    ProtocolState base;
    Etmv4Config config;
    Etmv4Phase phase;
    Etmv4History history;
    ElementQueue queue;
    bool awaits_address; /* "partial" is an exception or Q that still lacks its address */
    Element partial;

    /* As of the committed elements. */
    bool aarch64;
    bool thumb;
    bool seen_marker;
} Etmv4;

/* On M-profile no code lives from here up: these are EXC_RETURN and its kin. */
#define M_PROFILE_MAGIC_ADDRESSES UINT64_C(0xEFFFFFFE)

static inline Isa etmv4_isa(bool aarch64, bool thumb)
{
    return aarch64 ? ISA_A64 : thumb ? ISA_T32 : ISA_A32;
}

void etmv4_checkpoint(ProtocolState *state, Checkpoint *checkpoint);

/* Hands a committed element to the flow. */
void etmv4_execute(Etmv4 *etm, const Element *element);

/*
 * Takes atoms and common addresses straight to the flow, and returns how many bytes that was. It
 * stops at any other packet, and does nothing unless the result is sure to be the plain path's.
 */
size_t etmv4_run_fast(Etmv4 *etm, const uint8_t *bytes, size_t size, uint64_t offset);
