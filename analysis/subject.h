/* The function or interrupt that a rule or a watch is about.
 * Threads: one at a time for each Analysis or Functions. */
#pragma once

#include "analysis/analysis.h"

enum {
    SUBJECT_SIZE_LIMIT = 1024,
};

/* A subject is a name, after "function=" or "interrupt=" if it must be of that kind. */
const char *subject_name(const char *subject);

/* Of FunctionId. */
GArray *subject_select(Analysis *analysis, const char *subject, GError **error);

/* A name is looked up only if the target has symbols: a capture may get its ELF file later. */
bool subject_check(const char *subject, const Target *target, GError **error);

/* If not, it is an interrupt, which exception trace shows as well. */
bool selection_is_code(const Functions *functions, const GArray *selection);

/* Whether that span's trace would show it if it ran. */
bool selection_is_shown(const Functions *functions, const GArray *selection, const Setup *setup,
                        GError **error);
