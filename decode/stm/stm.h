/* The System Trace Macrocell, which speaks MIPI's STPv2.
 * Threads: as for any Protocol: one at a time for each state. */
#pragma once

#include "decode/protocol.h"

extern const Protocol stm_protocol;
