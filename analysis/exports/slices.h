/* Calls and interrupts as slices that all begin and end within a stretch, and nest in lanes.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/analysis.h"

typedef struct Slice {
    FunctionId function;
    unsigned flags;    /* FrameFlag bits; the edges of the stretch cut it too */
    Position position; /* of its start */
    Instant begun;
    uint64_t instructions; /* once it ends; without those of interrupts and other tasks */
    uint64_t own;          /* and without its callees' */
    void *tag;             /* the listener's */
} Slice;

/* One stack: a task's, or that of an interrupt of it. */
typedef struct SliceLane {
    FunctionId task;
    unsigned task_order; /* by first appearance, which an index cannot change as it does an ID */
    unsigned level;
    GArray *slices;        /* those that are open, outermost first */
    uint64_t instructions; /* so far */
    uint64_t bare;         /* those of them that ran in no slice */
    void *tag;
} SliceLane;

/* The happenings' instants are on the axis. Any function may be NULL. */
typedef struct SliceListener {
    void (*begin)(void *context, SliceLane *lane, Slice *slice, const Happening *happening);
    void (*end)(void *context, SliceLane *lane, Slice *slice, const Happening *happening);
    Listener after; /* each happening, when its slices have begun or ended */
    void (*close)(void *context, SliceLane *lane);
    void *context;
} SliceListener;

/* Tells the progress that all of the scope will be read. */
void scope_expect(Analysis *analysis, const GArray *scope);

/* Does that, learns the names, and drops the stretches that are empty. It refuses if all are. */
bool slices_prepare(Analysis *analysis, GArray *scope, GError **error);

bool slices_follow(Analysis *analysis, const Stretch *stretch, const SliceListener *listener,
                   GError **error);

/* Words for its flags, with spaces between. */
void slice_describe_flags(const Slice *slice, GString *text);

static inline bool task_is_unknown(Analysis *analysis, FunctionId task)
{
    return task == functions_add_slot(analysis->functions, 0);
}
