/* The answers about coverage that docs/reference/coverage.md describes.
 * Threads: one at a time for each Gathered. */
#pragma once

#include "analysis/coverage/tables.h"
#include "analysis/report/printer.h"

/* As typed. At most one is given. */
typedef struct CoverageQuestion {
    const char *by;
    const char *line; /* FILE:LINE */
    const char *address;
} CoverageQuestion;

/* Finds the mistakes that need no trace to be read. */
bool coverage_question_check(const CoverageQuestion *question, GError **error);

/* What every answer begins with: whether it is certain, and why not. */
json_t *coverage_heading(const Gathered *gathered);

json_t *coverage_json(const Gathered *gathered, const CoverageQuestion *question, GError **error);

bool coverage_write_csv(const Gathered *gathered, const char *by, const Output *output,
                        GError **error);
bool coverage_write_lcov(const Gathered *gathered, const Output *output, GError **error);
