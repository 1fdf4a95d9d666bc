/* Joins the symbols of a port of 1, 2 or 4 pins into bytes, and follows slips of the boundary.
 * Threads: one at a time for each Aligner. */
#pragma once

#include "capture/pins/parallel/stage.h"

typedef struct Aligner Aligner;

/* The setting outlives the aligner. */
Aligner *aligner_new(const Setting *setting, unsigned width);
void aligner_free(Aligner *aligner);
void aligner_feed(Aligner *aligner, const uint8_t *symbols, size_t count);

/* The sink gets it before the byte that holds the next symbol. */
void aligner_trigger(Aligner *aligner);
void aligner_restart(Aligner *aligner);
