/* What oversampled pins show of a port's timing, as findings.
 * Threads: any; it keeps no state. */
#pragma once

#include "capture/pins/receiver.h"

/* Frequency and pulse widths. The clock has three edges or more. */
void timing_report_clock(const Samples *samples, int clock, const GArray *edges, GArray *findings);

/* The least set-up and hold time of each data pin and of TRACECTL. */
void timing_report_pins(const Samples *samples, const Wiring *wiring, const GArray *clock_edges,
                        GArray *findings);
