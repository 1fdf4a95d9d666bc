/* ETMv3.0 to 3.5, as in Arm's IHI 0014Q.
 * Threads: as for any Protocol: one at a time for each state. */
#pragma once

#include "decode/protocol.h"

extern const Protocol etmv3_protocol;

/* PTM has the same register. */
#define ETMV3_NO_SYNC_ADVICE "set the sync period register ETMSYNCFR to 0x400 (every 1 kB)"
