/* ITM and DWT packets of Cortex-M.
 * Threads: as for any Protocol: one at a time for each state. */
#pragma once

#include "decode/protocol.h"

extern const Protocol itm_protocol;
