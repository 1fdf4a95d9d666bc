/* The source files that a capture's debug information names, and their text.
 * Threads: one at a time for each Trace. */
#pragma once

#include "analysis/trace.h"
#include "base/json.h"

/* As source_file_path() spells it. The name may also be as a listing or a stack gives it. */
char *source_find_named(Trace *trace, const char *name, GError **error);

/* Of text, sorted. */
GPtrArray *source_list_named(Trace *trace, GError **error);

/* As UTF-8, whatever it was saved in. The path is for messages. */
char *source_decode(GBytes *content, const char *path, GError **error);

/* Adds "lines", that many from the first on, and "line_count". Lines count from 1. */
void source_add_lines(json_t *answer, const char *text, uint64_t first, uint64_t count);
