/* Finds things in one stream, by the index where there is one.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/stacks/backtrace.h"

typedef enum Quarry {
    QUARRY_FRAME, /* a call of the chosen functions or interrupts; with none chosen, any interrupt
                   */
    QUARRY_FAULT,
    QUARRY_ADDRESS,
    QUARRY_GAP,
    QUARRY_TEXT,
    QUARRY_DATA,
} Quarry;

typedef struct Hunt {
    Quarry quarry;
    const GArray *chosen;
    AddressRange addresses; /* of code; of data, unless it is empty */
    const uint64_t *value;  /* of data, or NULL */
    const char *text;
    bool wants_stacks;
    bool by_period; /* the longest are those that began longest after the one before */

    unsigned count;
    bool backwards;
    const Position *past; /* only beyond this; may be NULL */
} Hunt;

typedef struct Find {
    const StreamInfo *stream;
    Position position;
    Instant instant;
    TimeUnit unit;
    FunctionId function;
    Extreme extreme; /* of one of the longest; by period, that is its duration */
    int64_t usual_period;
    int64_t recorded_us; /* only while they are sorted by it */
    Event event;
    uint64_t address;
    char *text;
    Backtrace *backtrace; /* if they are wanted; never for one of the longest */
} Find;

/* An array of Find that frees what they hold. */
GArray *finds_new(void);

/* Appends up to the hunt's count, the nearest first. */
bool find_next(Analysis *analysis, const Stretch *stretch, const Hunt *hunt, GArray *finds,
               GError **error);

/* Keeps the longest frames that end in the stretch among those in the array, the longest first. */
bool find_longest(Analysis *analysis, const Stretch *stretch, const Hunt *hunt, GArray *finds,
                  GError **error);

bool hunt_wants_frame(const Hunt *hunt, const Functions *functions, FunctionId id);
