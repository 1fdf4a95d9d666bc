/* Coverage as a table.
 * Threads: the main thread. */
#pragma once

#include "analysis/coverage/answer.h"

/* What coverage_json() gave, for people to read. */
GString *coverage_text(const json_t *answer, const CoverageQuestion *question);
