/* Weighs the evidence that bytes are ETMv3 or PTM, when the registers are not known.
 * Threads: any; it keeps no state. */
#pragma once

#include "decode/etmv3/packet.h"

/* The best score under any of the modes, each tried with and without a context ID. */
int64_t etmv3_score_modes(Etmv3Parser *parse, const Etmv3Config *modes, size_t mode_count,
                          const uint8_t *bytes, size_t size);
