/* Weighs the evidence that bytes are ETMv3 or PTM, when the registers are not known.
 * Threads: any; a scorer is completed once, at its first use. */
#pragma once

#include "decode/etmv3/packet.h"

/* A protocol's parser and likely modes. Each mode is tried with and without a context ID. */
typedef struct Etmv3Scorer {
    Etmv3Parser *parse;
    size_t mode_count;
    Etmv3Config modes[3];
    gsize tabulated;
} Etmv3Scorer;

/* The best score under any of the modes, as Protocol.score_against. */
int64_t etmv3_score_modes(Etmv3Scorer *scorer, const uint8_t *bytes, size_t size, int64_t rival);
