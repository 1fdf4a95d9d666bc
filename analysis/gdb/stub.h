/* Answers GDB's remote protocol from a recorded run.
 * Threads: one at a time for each Stub and its Trace. */
#pragma once

#include "analysis/gdb/travel.h"
#include "analysis/gdb/wire.h"
#include "analysis/period.h"

typedef struct Stub Stub;

/* What the timeline points to must outlive it. The progress is told of this call alone. */
Stub *stub_new(const Timeline *timeline, const StreamChoice *choice, Goal goal, Progress *progress,
               GError **error);
void stub_free(Stub *stub);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stub, stub_free)

/* Serves one debugger until it leaves. The cores stay where they are. False if it said "kill". */
bool stub_serve(Stub *stub, Transport *transport);
