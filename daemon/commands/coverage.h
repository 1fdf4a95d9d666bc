/* The command that says which code ran, for export to share.
 * Threads: the main thread. */
#pragma once

#include "daemon/command.h"

/* Coverage in --format's form, of all the operands. export gives its lcov in this way. */
bool run_coverage(const Arguments *arguments, GError **error);
