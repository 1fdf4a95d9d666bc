/* The commands that GDB passes on after the word "monitor".
 * Threads: that of the Stub that it serves. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/gdb/travel.h"

/* Appends the answer. Its lines are safe for a terminal. */
bool commands_run(Travel *travel, Analysis *analysis, const char *line, GString *answer,
                  GError **error);

/* Appends a line with the control characters made harmless. */
void commands_append_line(GString *answer, const char *format, ...) G_GNUC_PRINTF(2, 3);
