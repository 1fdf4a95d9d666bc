/* The least coverage that a run must reach, as a gate for CI.
 * Threads: one at a time for each Gathered. */
#pragma once

#include "analysis/coverage/measure.h"

typedef struct CoverageFloor {
    bool is_set[MEASURE_COUNT];
    double percent[MEASURE_COUNT];
} CoverageFloor;

/* From text such as "lines=90,branches=80". */
bool coverage_floor_parse(const char *text, CoverageFloor *floor, GError **error);

/* Fails, and names each shortfall, unless the trace proves that every image reaches it. */
bool coverage_floor_check(const CoverageFloor *floor, const Gathered *gathered, GError **error);
