/* How often each run of instructions ran, within 4 GiB of addresses.
 * Threads: one at a time for each Runs. */
#pragma once

#include "analysis/packing.h"
#include "decode/event.h"

/* From the top: half the start, half the size, the instruction set. No run's key is 0. */
typedef uint64_t RunKey;

enum {
    RUN_ISA_BITS = 2,
    RUN_SIZE_BITS = 15,
    RUN_SHAPE_BITS = RUN_ISA_BITS + RUN_SIZE_BITS,
};

typedef struct Run {
    RunKey key;
    uint64_t not_taken; /* of its last instruction, if that is a branch; else 0 */
    uint64_t taken;
} Run;

/* An open hash table. Zeros are an empty one. */
typedef struct Runs {
    Run *slots;
    size_t capacity;
    size_t count;
} Runs;

static inline RunKey run_key(uint32_t start, uint16_t size, Isa isa)
{
    return (RunKey)(start / 2) << RUN_SHAPE_BITS | size / 2 << RUN_ISA_BITS | isa;
}

static inline uint32_t run_start(RunKey key)
{
    return (key >> RUN_SHAPE_BITS) * 2;
}

static inline unsigned run_size(RunKey key)
{
    return (key >> RUN_ISA_BITS) % (1 << RUN_SIZE_BITS) * 2;
}

static inline Isa run_isa(RunKey key)
{
    return key % (1 << RUN_ISA_BITS);
}

void runs_clear(Runs *runs);
void runs_add(Runs *runs, Run run);
void runs_merge(Runs *into, const Runs *other);

void runs_pack(const Runs *runs, GString *bytes);
void runs_unpack(Runs *into, Unpacker *from);
