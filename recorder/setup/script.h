/* A plan as a script that does the same: it checks, waits, and prints the options read back.
 * Threads: any. */
#pragma once

#include "recorder/setup/plan.h"

/* The language is "openocd" or "gdb". */
char *plan_script(const SetupPlan *plan, const char *language, GError **error);
