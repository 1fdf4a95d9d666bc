/* Feeds one stream's happenings to the gauges of some watches.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/watches/gauge.h"

/* It starts as zeros, and serves one analysis. */
typedef struct Reading {
    unsigned count;
    Gauge *gauges[WATCH_LIMIT];
    GArray *selections[WATCH_LIMIT];
    GArray *by_function; /* a bit for each gauge */

    bool is_timing; /* nothing is hidden since the last time */
    int64_t last_time;
    int64_t time; /* of the course so far */
} Reading;

void reading_clear(Reading *reading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

/* If the stream cannot show the subject, the gauge is told why instead. */
void reading_add(Reading *reading, Analysis *analysis, const char *subject, const Setup *setup,
                 Gauge *gauge);

/* A Listener. */
bool reading_hear(void *reading, const Happening *happening);

/* A Sieve. It credits the gauges with the time of a part that it turns down. */
bool reading_sift(void *reading, const Summary *summary);
