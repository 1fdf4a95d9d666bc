/* One image's coverage in the terms of its source: files, functions, lines and branches.
 * Threads: one at a time for each Gathered. */
#pragma once

#include "analysis/coverage/gather.h"

typedef struct Share {
    uint64_t reached;
    uint64_t of;
} Share;

typedef enum Measure {
    MEASURE_FUNCTIONS,
    MEASURE_LINES,
    MEASURE_BRANCHES, /* two directions for each conditional branch */
    MEASURE_INSTRUCTIONS,
    MEASURE_COUNT,
} Measure;

typedef struct MeasuredFile {
    char *path;       /* "" for functions whose file is not known */
    GTree *functions; /* keys of MeasuredFunction, by line and name */
    GTree *lines;     /* of MeasuredLine, by number */
    Share shares[MEASURE_COUNT];
} MeasuredFile;

/* All of its copies, the inlined ones too. What is inlined into it counts for that function. */
typedef struct MeasuredFunction {
    const char *name;
    MeasuredFile *file;
    int line;
    uint64_t address; /* of its first copy */
    uint64_t calls;
    bool reached; /* it can be with no call, where the trace starts inside it */
    Share shares[MEASURE_COUNT];
} MeasuredFunction;

typedef struct MeasuredLine {
    int number;
    MeasuredFile *file;
    MeasuredFunction *function; /* may be NULL */
    uint64_t times;
    bool took_effect;   /* not all that ran of it was conditional */
    Share instructions; /* with those that it inlines */
    Share branches;
    GArray *choices; /* indexes of the blocks that end in its conditional branches, or NULL */
    GArray *busiest; /* the address in each copy whose runs are counted; NULL if none ran */
} MeasuredLine;

/* Neighbouring instructions of one line that all ran equally often. */
typedef struct MeasuredBlock {
    uint64_t address; /* where it runs */
    uint64_t end;
    uint64_t times;
    uint64_t not_taken;
    uint32_t instructions;
    uint8_t last_size;
    bool ends_in_choice;
    const MeasuredFunction *function; /* these two may be NULL */
    const MeasuredLine *line;
} MeasuredBlock;

typedef struct MeasuredImage {
    const NamedImage *named;
    GTree *files;   /* of MeasuredFile, by path. With none, only the code that ran is known */
    GArray *blocks; /* by address */
    Share shares[MEASURE_COUNT];
} MeasuredImage;

/* Of MeasuredImage: all that have symbols or ran. What was gathered must outlive them. */
GPtrArray *measure_images(const Gathered *gathered);

/* The one spelling of a file's name that a measured image uses. */
char *source_file_path(const char *directory, const char *file);

#define TREE_EACH(node, tree) \
    for (GTreeNode * (node) = g_tree_node_first(tree); (node); (node) = g_tree_node_next(node))
