/* Noise and a wrong rate yield many frames that look right. So bytes are held back until those
 * around them have shown the line to be sound, and a run of errors becomes one gap.
 * Threads: one at a time for each SwoGate. */
#pragma once

#include "capture/pins/receiver.h"

typedef struct SwoGate {
    ByteSink sink;
    unsigned errors; /* since the line last proved sound */
    unsigned run;    /* good bytes since the last error */
    bool in_gap;
    size_t size, sure; /* the bytes waiting, and how many of those may pass */
    uint8_t bytes[1024];
} SwoGate;

void swo_gate_add(SwoGate *gate, const uint8_t *bytes, size_t size);

/* The line is idle, so a later error says nothing about the bytes so far. */
void swo_gate_pause(SwoGate *gate);

void swo_gate_error(SwoGate *gate);

/* Something was lost through no fault of the line. */
void swo_gate_gap(SwoGate *gate, GapReason reason);

/* Gives the sink the bytes that may pass. */
void swo_gate_flush(SwoGate *gate);
