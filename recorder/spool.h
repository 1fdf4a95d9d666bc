/* Deframed streams in temporary files, so that a file decodes as a capture does, in flat memory.
 * Threads: one fills it; after that, as for any Trace. */
#pragma once

#include "analysis/trace.h"
#include "recorder/intake.h"

/* What goes into the destination can be read from the trace. The name must outlive it. */
Trace *spool_new(const char *name, const Target *target, Destination *destination);
