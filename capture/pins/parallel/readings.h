/* All channels as they are at each clock edge, with long idle stretches cut short.
 * Threads: any; it keeps no state. */
#pragma once

#include "capture/pins/parallel/eye.h"

typedef struct Readings {
    GArray *words;     /* of uint64_t, with channel n in bit n */
    uint64_t channels; /* those in use, but for the clock */
    size_t changes[MOST_CHANNELS];
    size_t highs[MOST_CHANNELS];
} Readings;

/* Of a logic capture it needs the wiring's clock; of raw words, its width and TRACECTL. */
Readings *readings_new(const Wiring *wiring, const Samples *samples);
void readings_free(Readings *readings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Readings, readings_free)

/* How well one channel fits TRACECTL if another is TRACEDATA[0], which is high in idle cycles. */
typedef enum CtlFit {
    CTL_UNFIT,
    CTL_POSSIBLE,
    CTL_EVIDENT,
} CtlFit;

/* Fills in the fit for each channel as TRACEDATA[0]. */
void readings_fit_ctl(const Readings *readings, int ctl, CtlFit fits[MOST_CHANNELS]);

/* The first data cycles under the wiring: a byte each for under 8 pins, else their bytes. */
GByteArray *readings_data(const Readings *readings, const Wiring *wiring, size_t most_cycles);
