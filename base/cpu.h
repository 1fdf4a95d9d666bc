/* The processor features that vector code is chosen by. Needs only the C library.
 * Threads: any. */
#pragma once

#include <stdbool.h>

bool cpu_has_avx2(void);
