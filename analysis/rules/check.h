/* Holds a range of trace to rules, and reports on it. docs/reference/rules.md gives the report's
 * fields.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/rules/rule.h"

/* Of Rule, and of Stretch. It decodes no more than the analysis allows. */
json_t *check_rules(Analysis *analysis, const GArray *scope, const GPtrArray *rules,
                    GError **error);

/* The text is safe for a terminal. */
void check_describe(const json_t *report, GString *text);
void check_to_junit(const json_t *report, GString *xml);
