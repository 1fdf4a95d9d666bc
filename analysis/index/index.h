/* The index of a stream is a tree. A part is up to PART_SIZE bytes of it, and a node above sums up
 * FAN_OUT below. Nodes are cut short where the kept bytes begin or end.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/analysis.h"
#include "storage/summaries.h"

enum {
    PART_BITS = 21,
    PART_SIZE = 1 << PART_BITS,
    CHECKPOINT_STEP = PART_SIZE / 4, /* so that a jump decodes for some 15 ms at most */
    FAN_OUT_BITS = 3,
    FAN_OUT = 1 << FAN_OUT_BITS,

    /* How far past its end a stretch is decoded for the next mark of time. */
    LOOK_AHEAD = 256 << 10,
};

typedef struct Node {
    Stretch stretch;
    unsigned level;
} Node;

struct Index {
    Summaries *summaries;
    unsigned names;     /* the analysis' functions below this number are the file's */
    GHashTable *prints; /* by Setup */
};

/* Takes the summaries, and gives the analysis their functions. It does nothing if they are damaged.
 */
void index_attach(Analysis *analysis, Summaries *summaries);
void index_free(Index *index);

/* Of Node: one for each run of kept bytes. */
GArray *index_roots(Analysis *analysis, const StreamInfo *stream, GError **error);

/* Returns how many there are. A node with one child is that child. */
unsigned node_children(const Node *node, Node children[FAN_OUT]);

/* False while more trace may change it. */
bool node_is_final(const Analysis *analysis, const Node *node);

/* Whether the file has the node, for the trace as it is now. */
bool index_find(Analysis *analysis, const Node *node, StoredNode *stored);

/* Adds the node to the summary. False if the file lacks it. */
bool index_read(Analysis *analysis, const Node *node, Summary *summary);
bool index_read_sketch(Analysis *analysis, const Node *node, Sketch *sketch);

/* Appends the stacks so far into a part, in order. The last must be those at its end. */
void checkpoints_add(GString *checkpoints, uint64_t distance, GBytes *state);

/* A part has checkpoints, whose stacks were followed from the origin on. */
bool index_write(Analysis *analysis, const Node *node, const Summary *summary,
                 const GString *checkpoints, uint64_t origin);

/*
 * The stacks at the nearest offset at or before that one, down to the floor. If there are none, the
 * offset becomes the floor or the start of the kept bytes.
 */
GBytes *index_checkpoint(Analysis *analysis, const StreamInfo *stream, uint64_t *offset,
                         uint64_t floor, uint64_t *origin);

typedef enum VisitResult {
    VISIT_DONE,
    VISIT_INSIDE,  /* go down, or decode the part */
    VISIT_MISSING, /* it cannot be read after all */
} VisitResult;

typedef struct Visitor {
    /* For each node that the file has. "is_whole" says that it lies within the stretch. */
    VisitResult (*node)(struct Visitor *visitor, const Node *node, bool is_whole);

    /* For what is left to decode. Neighbours with no summary come as one. */
    bool (*piece)(struct Visitor *visitor, const Stretch *piece, bool has_summary, GError **error);
    bool backwards;
    bool done; /* set it to end the visit */
} Visitor;

bool index_visit(Analysis *analysis, const Stretch *stretch, Visitor *visitor, GError **error);

/* The query for the parts that may hold a text: NULL if any may. */
char *index_query(const char *text);
