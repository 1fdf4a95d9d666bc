/* A bounded part of one stream's events, held in memory so that it can be walked both ways.
 * Threads: that of the Stub that it serves. */
#pragma once

#include "analysis/progress.h"
#include "analysis/trace.h"

typedef enum Direction {
    BACKWARDS = -1,
    FORWARDS = 1,
} Direction;

/* Whoever waits for the decoding. */
typedef struct Vigil {
    bool (*is_interrupted)(struct Vigil *vigil); /* then a read fails with ERROR_BUSY */
    Progress *progress;                          /* may be NULL */
} Vigil;

typedef struct Reel {
    Trace *trace;
    const StreamInfo *stream;
    Vigil *vigil;
} Reel;

/* It lies in one span. Each data transfer directly follows a range that its instruction ends. */
typedef struct Excerpt {
    uint64_t from;
    uint64_t to;
    const Setup *setup;
    Context context; /* before its first event */
    GArray *events;
    bool knows_time;
    uint64_t time; /* the last timestamp before it, or 0 */
} Excerpt;

/* One of no bytes, from which to go on either way. */
Excerpt *excerpt_at(uint64_t offset);

/* The one that joins it on that side, where the stream must go on. */
Excerpt *excerpt_beside(const Excerpt *excerpt, const Reel *reel, Direction direction,
                        GError **error);

Excerpt *excerpt_ref(Excerpt *excerpt);
void excerpt_unref(Excerpt *excerpt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Excerpt, excerpt_unref)

static inline const Event *excerpt_event(const Excerpt *excerpt, unsigned index)
{
    return &g_array_index(excerpt->events, Event, index);
}

/* As of that event. */
Context excerpt_context(const Excerpt *excerpt, unsigned index);

/* The address of that instruction of the range at the index. */
uint64_t excerpt_address(const Excerpt *excerpt, unsigned index, unsigned instruction);

/* The reverse. It is negative if no instruction of the range starts there. */
int excerpt_instruction(const Excerpt *excerpt, unsigned index, uint64_t address);

/* Whether the trace says which memory each instruction reads and writes. */
bool setup_traces_data(const Setup *setup);
