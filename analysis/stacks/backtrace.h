/* The call stack at one position, with its inlined functions.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/analysis.h"

typedef struct Backtrace Backtrace;

/* When the first instruction at or after the position is about to run, or else at the end. */
Backtrace *backtrace_at(Analysis *analysis, const StreamInfo *stream, Position position,
                        GError **error);

/* From within a listener. It is cheap: names and lines are looked up when it is shown. */
Backtrace *backtrace_of(const StreamInfo *stream, const Happening *happening);

void backtrace_free(Backtrace *backtrace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backtrace, backtrace_free)

/* An object with "position", "task" and "frames", innermost first, as docs/reference/stacks.md
 * says. */
json_t *backtrace_json(const Backtrace *backtrace, Analysis *analysis);

/* That object, as a line for each frame. The text is safe for a terminal. */
void backtrace_describe(const json_t *backtrace, GString *text);
