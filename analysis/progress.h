/* How long work tells of its advance, in bytes of trace.
 * Threads: that of the work, which also calls show(). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct Progress {
    void (*show)(struct Progress *progress); /* may be NULL */
    uint64_t done;
    uint64_t total; /* work adds to it as it learns what it must read */
} Progress;

/* Both take NULL. */
static inline void progress_expect(Progress *progress, uint64_t bytes)
{
    if (progress)
        progress->total += bytes;
}

static inline void progress_advance(Progress *progress, uint64_t bytes)
{
    if (!progress)
        return;
    progress->done += bytes;
    if (progress->show)
        progress->show(progress);
}
