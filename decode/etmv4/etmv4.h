/* ETMv4 and ETE instruction trace.
 * Threads: as for any Protocol: one at a time for each state. */
#pragma once

#include "decode/protocol.h"

extern const Protocol etmv4_protocol;
extern const Protocol ete_protocol;
