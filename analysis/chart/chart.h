/* What the page draws. Each answer is bounded by its width in pixels, as docs/api.md says.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/analysis.h"

enum {
    WIDTH_LIMIT = 8192,
};

/* Times are of the axis. With INT64_MIN and INT64_MAX it is the whole stream. */
typedef struct Viewport {
    int64_t since;
    int64_t until;
    unsigned width;
} Viewport;

/* One stream's tracks: from its sketches, or decoded if few enough bytes are in view. */
json_t *chart_json(Analysis *analysis, const StreamInfo *stream, Viewport asked, GError **error);

/* The tree of calls, without those that are narrower than a pixel. */
json_t *flame_json(Analysis *analysis, GArray *scope, unsigned width, GError **error);

/* A histogram of a function's or interrupt's durations, with the slowest of each bucket. */
json_t *durations_json(Analysis *analysis, GArray *scope, const char *name, unsigned sought,
                       GError **error);

/* The functions and interrupts whose names hold the text, the best first. */
json_t *names_json(Analysis *analysis, const char *text, GError **error);
