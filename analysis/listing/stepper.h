/* Follows a stream in windows that grow, and hears of each instruction that may be a step's stop.
 * The stacks at a window's edge tell where a long call began or ended, so it is not decoded.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/listing/activation.h"
#include "analysis/listing/step.h"

enum {
    LINES_CACHED = 256,
};

/* Instructions of one line that ran one after the other, but for those that do not count. */
typedef struct Stint {
    bool found;
    Position start;
    SourcePlace place;
    bool is_whole; /* another line was seen before it */
} Stint;

typedef struct CachedLine {
    uint64_t address;
    const Setup *setup;
    Context context;
    SourcePlace place;
} CachedLine;

typedef struct Stepper {
    Analysis *analysis;
    const StepRequest *request;
    bool goes_by_line;
    bool stops_at_entries;
    bool stops_nowhere;
    const Activation *frame; /* only its own instructions count, while it lasts; may be NULL */
    GArray *addresses;
    Position from; /* what counts lies from here on, and before the next */
    Position until;

    const Setup *setup;
    Stint stint; /* forwards the one to leave, and then the stop; backwards a window's last */
    bool has_arrived;
    bool has_left;       /* the frame has ended, at "from" */
    bool has_cover;      /* at the window's edge that the step goes on from */
    Activation cover;    /* nothing counts while it lasts */
    const char *stopped; /* why there is no stop */
    uint64_t bytes;
    uint64_t instructions;
    CachedLine lines[LINES_CACHED];
} Stepper;

SourcePlace stepper_place(Stepper *stepper, uint64_t address, const Context *context);
bool stepper_go_forwards(Stepper *stepper, GError **error);
bool stepper_go_backwards(Stepper *stepper, GError **error);
