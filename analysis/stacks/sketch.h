/* The little that a timeline needs of trace that is too long to decode: a cell for each few kB.
 * Threads: one at a time for each Sketch. */
#pragma once

#include "analysis/stacks/happening.h"

enum {
    CELL_SIZE = 8 << 10,
    SKETCH_CELLS = 256, /* of a node of the index, whatever its size */
    SKETCH_DEPTH = 40,
    CELL_SERIES = 12,
};

/* What is counted in a cell. */
typedef enum Sign {
    SIGN_LOSS,
    SIGN_UNFOLLOWED, /* a gap in which only the path is unknown */
    SIGN_FAULT,
    SIGN_INTERRUPT,
    SIGN_LINE,
    SIGN_COUNT,
} Sign;

typedef enum SeriesKind {
    SERIES_PORT, /* with an STM's master above it */
    SERIES_COMPARATOR,
    SERIES_ADDRESS,
    SERIES_OTHER, /* all for which there is no room */
} SeriesKind;

/* The values that went to one stimulus port or variable. */
typedef struct Values {
    SeriesKind kind;
    uint32_t number;
    bool is_numeric; /* they cannot all be text */
    int64_t least;
    int64_t most;
} Values;

/* False if the happening has no value to plot. */
bool values_of(const Happening *happening, Values *values);

/* It lasts until the next begins. Times are the stream's own. */
typedef struct Cell {
    uint64_t offset;
    int64_t time;
    uint64_t signs[SIGN_COUNT];
    FunctionId fault;
    FunctionId slowest; /* of the interrupts that ended in it */
    int64_t slowest_duration;

    /* The task and its frames, as they were after the longest time in which nothing was heard. */
    int64_t quiet;
    unsigned depth;
    FunctionId stack[SKETCH_DEPTH];

    unsigned series_count;
    Values series[CELL_SERIES];
} Cell;

/* Adds the cell that follows it. */
void cell_absorb(Cell *cell, const Cell *next);

typedef struct Sketch {
    GArray *cells;
    int64_t end; /* its time */
} Sketch;

Sketch *sketch_new(void);
void sketch_free(Sketch *sketch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sketch, sketch_free)

static inline Cell *sketch_cell(const Sketch *sketch, unsigned number)
{
    return &g_array_index(sketch->cells, Cell, number);
}

/* A Listener, which needs glances and no calls. */
bool sketch_listen(void *sketch, const Happening *happening);

/* As about SKETCH_CELLS cells, given the size of its stretch. */
GBytes *sketch_pack(const Sketch *sketch, uint64_t size);

/* Adds to what it holds. */
bool sketch_unpack(Sketch *sketch, GBytes *bytes, unsigned functions);
