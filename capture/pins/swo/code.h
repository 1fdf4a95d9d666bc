/* The two line codes of SWO. A frame is an NRZ byte or a Manchester packet. A unit is the shortest
 * pulse of the code, in samples.
 * Threads: any; it keeps no state. */
#pragma once

#include <math.h>

#include "capture/pins/receiver.h"
#include "capture/pins/swo/line.h"

enum {
    MOST_FRAME_BYTES = 8
};

typedef enum Reading {
    READING_GOOD,
    READING_BAD,
    READING_UNFINISHED
} Reading;

typedef struct LineFrame {
    uint8_t bytes[MOST_FRAME_BYTES];
    unsigned size;  /* also of an unfinished frame */
    size_t last;    /* its last pulse, which runs on into the idle time */
    unsigned units; /* from its start to that pulse */
    bool pause;     /* no frame can straddle its end */
} LineFrame;

typedef struct LineCode {
    const char *name;
    bool idle_level;
    unsigned units_per_bit;
    bool self_timed;

    Reading (*read)(const Line *line, size_t start, double unit, LineFrame *frame);

    /*
     * From anywhere in a frame, finds an idle pulse that a frame surely follows. If that takes
     * more of the line, it returns false, and the pulse from which to try again.
     */
    bool (*find_start)(const Line *line, size_t *pulse, double unit, const Judge *judge);
} LineCode;

extern const LineCode nrz_code;
extern const LineCode manchester_code;

/* How many units a pulse is wide, or 0 if it is between two counts. Long ones count as 100. */
static inline unsigned code_count_units(double width, double per_unit)
{
    double units = MIN(width * per_unit, 100);
    unsigned count = (unsigned)(units + 0.5);
    return fabs(units - count) <= MAX(0.42, per_unit + 0.2) ? count : 0;
}

/* How well a line obeys a code. */
typedef struct Fit {
    double unit;   /* as measured; as assumed if nothing fits */
    double units;  /* how many were measured */
    double share;  /* of the pulses, those in good frames */
    size_t frames; /* the good ones */
} Fit;

/* Measures the unit, starting from one that is some percent off. */
Fit code_fit(const LineCode *code, const Line *line, double unit);

enum {
    MOST_FITS = 3 * MOST_SHORT_WIDTHS
};

/* With no unit to start from: the different ones that most of the line fits. Returns how many. */
size_t code_find_fits(const LineCode *code, const Line *line, Fit fits[MOST_FITS]);

static inline bool fit_is_plausible(const Fit *fit)
{
    return fit->share > 0.5;
}
