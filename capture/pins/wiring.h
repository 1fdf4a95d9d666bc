/* Which pins carry the trace, and how. It is plain data, so that it may be copied.
 * Threads: any; it keeps no state. */
#pragma once

#include "base/error.h"
#include "capture/pins/logic.h"

enum {
    MOST_DATA_PINS = 32,
    NO_PIN = -1,
};

typedef enum WiringKind {
    WIRING_UNKNOWN,
    WIRING_SWO,
    WIRING_PINS, /* a parallel port in a logic capture */
    WIRING_PORT, /* a parallel port as an FPGA latches it: one word per clock edge */
} WiringKind;

/* Pins are bits of a sample. What is still to be detected is NO_PIN, 0 or false. */
typedef struct Wiring {
    WiringKind kind;
    int swo;
    uint64_t baud;
    bool manchester;
    int clock;
    int ctl;
    unsigned width;
    int data[MOST_DATA_PINS];
} Wiring;

#define WIRING_NOT_KNOWN ((Wiring){.swo = NO_PIN, .clock = NO_PIN, .ctl = NO_PIN})

/* The options as typed. Each is NULL or false if it was not given. */
typedef struct WiringOptions {
    const char *swo;
    const char *baud;
    bool manchester;
    const char *pins;
    const char *ctl;
    const char *port;
} WiringOptions;

/* A copy whose strings last for good. */
WiringOptions wiring_options_intern(WiringOptions options);

/* logic is NULL for a source of bytes, where WIRING_UNKNOWN means that there are no pins. */
bool wiring_parse(const WiringOptions *options, const LogicFormat *logic, Wiring *wiring,
                  GError **error);

/* As options that can be pasted into a shell, such as "--swo SWO --baud 8000000". */
char *wiring_text(const Wiring *wiring, const LogicFormat *logic);
