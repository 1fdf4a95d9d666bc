/* Tries readings of one channel on held samples, for detection and diagnosis.
 * Threads: any; it keeps no state. */
#pragma once

#include "capture/pins/swo/decoder.h"

typedef struct SwoTrial {
    SwoSettings settings;
    SwoCounts counts;
    size_t bytes;   /* those passed on */
    size_t variety; /* how many different pairs of neighbours are among them */
    int64_t score;
} SwoTrial;

/* The channel's first pulses, enough to measure. The caller frees the times. */
Line swo_first_pulses(const Samples *samples, int channel);

SwoTrial swo_try(const SwoSettings *settings, const Samples *samples, const Judge *judge);

/* Appends a SwoTrial for each channel, code and rate that agrees with the wiring and the pulses. */
void swo_try_all(const Wiring *given, bool inverted, const Samples *samples, const Judge *judge,
                 GArray *trials);

/* In bits a second. 0 if there was no frame, or the sample rate is unknown. */
double swo_measured_rate(const SwoTrial *trial, const LogicFormat *logic);

/* The options that read the pin so, with the rate as a round figure if one is near enough. */
Wiring swo_trial_wiring(const SwoTrial *trial, const LogicFormat *logic);

void swo_examine(const Wiring *wiring, const Samples *samples, const Judge *judge,
                 GArray *findings);
