/* Program Flow Trace 1.0 and 1.1, as in Arm's IHI 0035B.
 * Threads: as for any Protocol: one at a time for each state. */
#pragma once

#include "decode/protocol.h"

extern const Protocol ptm_protocol;
