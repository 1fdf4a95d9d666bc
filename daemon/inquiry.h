/* An INPUT that a command asks questions of.
 * Threads: the main thread. */
#pragma once

#include "analysis/analysis.h"
#include "daemon/input.h"
#include "daemon/meter.h"

/* It must not be moved. */
typedef struct Inquiry {
    Input input;
    Meter meter;
    Analysis *analysis;
    GArray *scope; /* of Stretch, by the range options */
} Inquiry;

/* "doing" names the work on the progress line. */
bool inquiry_open(Inquiry *inquiry, const Arguments *arguments, const char *doing, GError **error);
void inquiry_clear(Inquiry *inquiry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inquiry, inquiry_clear)
