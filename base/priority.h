/* When cores are short, threads yield in this order, so that trace is lost last.
 * Threads: any. */
#pragma once

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

typedef enum Priority {
    PRIORITY_COMPRESSING = 5, /* it speeds up when it falls behind */
    PRIORITY_WATCHING = 12,
    PRIORITY_SERVING = 15,
    PRIORITY_ARCHIVING = 17,
    PRIORITY_INDEXING = 19,
} Priority;

/* For the calling thread, and those that it starts. It cannot be undone. */
static inline void priority_lower(Priority priority)
{
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, getpid()) + (int)priority);

    /* A thread that wakes takes such a core as a free one, and does not queue on a busy one. */
    if (priority == PRIORITY_INDEXING)
        sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
}
