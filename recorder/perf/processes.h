/* Follows the processes of a perf.data, to learn which thread could run which code.
 * Threads: one at a time for each Processes and its Binaries. */
#pragma once

#include "recorder/perf/binaries.h"
#include "recorder/perf/file.h"

typedef struct Processes Processes;

/* The binaries must outlive it. */
Processes *processes_new(Binaries *binaries);
void processes_free(Processes *processes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Processes, processes_free)

/* Takes any record. "timed" says that the kernel's end in a thread's ID and then a time. */
void processes_take(Processes *processes, const PerfRecord *record, bool timed);

/* Adds an image for each mapping, bound to each of its threads by that ContextField, if not 0. */
void processes_describe(Processes *processes, unsigned thread_field, const char *name,
                        Target *target);
