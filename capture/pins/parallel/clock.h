/* Tells a clock from other channels.
 * Threads: any; it keeps no state. */
#pragma once

#include "capture/pins/receiver.h"

/* Whether the edges come at a steady rate, but for a few pauses. */
bool clock_is_steady(const GArray *edges);

/* Of int: the channels that look like a clock, fastest first. */
GArray *clock_candidates(const Samples *samples);
