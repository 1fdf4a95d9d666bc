/* A line of progress on standard error, if that is a terminal and the work takes long.
 * Threads: the main thread. */
#pragma once

#include <glib.h>

#include "analysis/progress.h"

typedef struct Meter {
    Progress progress;
    const char *doing;
    int64_t next_us;
    bool shown;
} Meter;

Meter meter_start(const char *doing);

/* Wipes the line. Call it before printing a result; it may be called again. */
void meter_clear(Meter *meter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Meter, meter_clear)
