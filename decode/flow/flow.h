/* Follows the program through the block graph, as a protocol's elements tell it to, and emits the
 * ranges that ran. Where trace and image disagree it follows the trace, and warns.
 * Threads: one at a time for each Flow. */
#pragma once

#include "decode/batch.h"
#include "decode/checkpoint.h"
#include "decode/flow/graph.h"

enum {
    RETURN_STACK_DEPTH = 16,
};

typedef struct Location {
    uint64_t address;
    Isa isa;
} Location;

/* The trace unit's stack, which only saves it sending addresses. It is not the call stack. */
typedef struct ReturnStack {
    Location entries[RETURN_STACK_DEPTH]; /* a ring, so that the oldest is dropped */
    unsigned top;
    unsigned depth;
    bool enabled;
    bool paused;      /* no pushes until the next address */
    bool just_pushed; /* the indirect branch that awaits its target was a call */
} ReturnStack;

typedef struct Flow {
    BlockIndex block;
    Location unlinked;     /* the PC, while block is BLOCK_UNLINKED */
    bool address_expected; /* an exception was taken, so the next address contradicts nothing */
    ReturnStack returns;
    Context context;
    Graph graph;
    Batch *batch;
} Flow;

void flow_init(Flow *flow, const CodeMap *code, Batch *batch);
void flow_fini(Flow *flow);
void flow_checkpoint(Flow *flow, Checkpoint *checkpoint);

static inline bool flow_knows_pc(const Flow *flow)
{
    return flow->block == BLOCK_UNLINKED || flow->block >= BLOCK_FIRST;
}

/* Only while the PC is known. */
Location flow_pc(const Flow *flow);

/* Sets the PC, with no question asked. */
void flow_goto(Flow *flow, Location location);

/* Sets the PC to an address from the trace, and warns if the image led elsewhere. */
void flow_address(Flow *flow, uint64_t offset, Location location);

/* Forgets the PC and the return stack. */
void flow_lose_pc(Flow *flow);

/* Forgets the context as well. */
void flow_reset(Flow *flow);

/* Applies and reports a change of context. */
void flow_context(Flow *flow, uint64_t offset, const Context *update);

/* Gives a taken indirect branch that got no address its target from the return stack. */
void flow_pop_return(Flow *flow);

/* Runs through the next waypoint. Hot loops follow links themselves, and call this at a gap. */
void flow_atom(Flow *flow, uint64_t offset, bool taken);

/* The block at the PC, or NULL. It reports a missing image, or a missing branch target. */
Block *flow_enter(Flow *flow, uint64_t offset);

/*
 * Runs the block just entered, and links it even if it ends in no waypoint. The caller may amend
 * the range until it adds an event.
 */
Event *flow_run_block(Flow *flow, uint64_t offset, Block *block, bool taken);

/* Runs up to an address, with no waypoint on the way, as before an exception. */
void flow_run_to(Flow *flow, uint64_t offset, uint64_t address);

/* Runs through the taken branch at an address; no branch before it was taken. */
void flow_run_through(Flow *flow, uint64_t offset, Location branch);

/* Runs that many instructions by an untold path, which ends at next. */
void flow_run_count(Flow *flow, uint64_t offset, uint32_t count, Location next);

void flow_warn(Flow *flow, uint64_t offset, Contradiction contradiction, uint64_t address);
