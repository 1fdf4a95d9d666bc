/* Reads the CoreSight trace in a perf.data of Linux perf or simpleperf.
 * Threads: any; a Perf does not change once it is open. */
#pragma once

#include "recorder/intake.h"
#include "recorder/perf/file.h"

typedef struct Perf Perf;

/*
 * Reads all but the trace, and fills an empty target. The images that are "given" go into it too,
 * where the file says that they were mapped. Others are looked for under symfs, which may be NULL.
 */
Perf *perf_open(const char *path, const char *symfs, const Target *given, Target *target,
                GError **error);
void perf_free(Perf *perf);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Perf, perf_free)

/* Each CPU is a buffer, such as "cpu2". With "only", the others are left out. */
bool perf_read_trace(const Perf *perf, const char *only, const Destination *destination,
                     GError **error);
