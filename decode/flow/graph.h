/* The basic blocks of the code, each decoded once, when the trace first reaches it.
 * Threads: one at a time for each Graph. */
#pragma once

#include "decode/code/code_map.h"
#include "decode/flow/classify.h"

typedef uint32_t BlockIndex;

/* These stand for states of the PC. They have no links, so a hot loop stops at each. */
enum {
    BLOCK_UNLINKED, /* as a link: take the slow path; as a state: the PC has no block yet */
    BLOCK_UNKNOWN,  /* the PC is not known */
    BLOCK_INDIRECT, /* an indirect branch was taken, and its target is still to come */
    BLOCK_FIRST,
};

/* Ends at a waypoint, or with BRANCH_NONE where it grew too long or the image ends. */
typedef struct Block {
    Range range;
    BlockIndex next[2];      /* after a not-taken and a taken atom */
    int32_t target_distance; /* of a direct branch, from the start */
    uint16_t view;
    uint8_t target_isa : 2;
    uint8_t conditional : 1;
    uint8_t last_size;
} Block;

_Static_assert(sizeof(Block) == 32, "two blocks to a cache line");

enum {
    RECENT_TARGETS = 1 << 14,
};

typedef struct Graph {
    Block *blocks;     /* moves when a block is added */
    BlockIndex *slots; /* an open hash table, keyed by start, instruction set and view */
    uint32_t slot_mask;
    uint32_t block_count;
    uint32_t block_capacity;
    unsigned waypoints; /* a bit per BranchKind that ends a block */
    unsigned most_instructions;
    const CodeMap *code;

    /* Images can be bound to contexts. A view is one set of them, with blocks of its own. */
    Context context;
    uint16_t view;
    GHashTable *views;

    /* Few blocks are targets of indirect branches, so this stays in cache where the table does not.
     */
    BlockIndex recent[RECENT_TARGETS];
} Graph;

void graph_init(Graph *graph, const CodeMap *code);
void graph_fini(Graph *graph);

/* Makes that kind of instruction end blocks too. Call it before the first block is built. */
void graph_add_waypoint(Graph *graph, BranchKind kind);

/* Makes each instruction a block. Call it before the first block is built. */
void graph_use_single_instructions(Graph *graph);

void graph_set_context(Graph *graph, const Context *context);

static inline bool block_starts_at(const Block *block, uint64_t address, Isa isa, unsigned view)
{
    return block->range.start == address && block->range.isa == isa && block->view == view;
}

/* The block that starts there, or BLOCK_UNLINKED if none was built. */
BlockIndex graph_look_up(const Graph *graph, uint64_t address, Isa isa);

/* The same, for hot loops. */
static inline BlockIndex graph_find(Graph *graph, uint64_t address, Isa isa)
{
    BlockIndex *recent = &graph->recent[(address >> 2 ^ address >> 16) % RECENT_TARGETS];
    if (G_UNLIKELY(!block_starts_at(&graph->blocks[*recent], address, isa, graph->view)))
        *recent = graph_look_up(graph, address, isa);
    return *recent;
}

/* Finds or builds it. BLOCK_UNLINKED means that no image holds the address. */
BlockIndex graph_build(Graph *graph, uint64_t address, Isa isa);

/* The block's first instructions: at most count, and none that starts at or after the limit. */
Range graph_prefix(const Graph *graph, BlockIndex block, unsigned count, uint64_t limit);

static inline uint64_t range_end(const Range *range)
{
    return range->start + range->size;
}
