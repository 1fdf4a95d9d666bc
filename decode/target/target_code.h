/* Which of a target's images a processor sees, and which of them holds where they overlap.
 * Threads: any; it keeps no state. */
#pragma once

#include "decode/code/code_map.h"
#include "decode/target/target.h"

/* The images must be loaded. The cpu is one of a snapshot's, or NULL. */
CodeMap *target_map_code(const Target *target, const char *cpu);
