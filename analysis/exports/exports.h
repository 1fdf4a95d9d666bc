/* Writes what happened in a scope for other tools, as docs/reference/export.md describes.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/report/printer.h"

/* Each may drop from the scope what it has no use for. */
bool export_perfetto(Analysis *analysis, GArray *scope, const Output *output, GError **error);
bool export_folded(Analysis *analysis, GArray *scope, const Output *output, GError **error);
bool export_calls_csv(Analysis *analysis, GArray *scope, const Output *output, GError **error);
bool export_console(Analysis *analysis, GArray *scope, unsigned port, const Output *output,
                    GError **error);
