/* What happened in a stretch of trace. The summaries of neighbours add up to that of both.
 * Threads: one at a time for each Summary. */
#pragma once

#include "analysis/coverage/coverage.h"
#include "analysis/stacks/histogram.h"
#include "analysis/stacks/sketch.h"

enum {
    DATA_FILTER_BYTES = 1024,
};

typedef struct Extreme {
    int64_t duration;
    Position position; /* of its start */
    uint64_t end;      /* the offset at which it ended */
    const StreamInfo *stream;
} Extreme;

/* From entry to exit, with whatever interrupted it. Only frames seen whole are counted. */
typedef struct Durations {
    uint64_t count;
    int64_t total;
    Extreme shortest;
    Extreme longest;
} Durations;

/* The times from one entry of an interrupt to its next. */
typedef struct Periods {
    uint64_t count;
    double mean;
    double squares; /* the sum of the squared distances from the mean */
    int64_t shortest;
    int64_t longest;
} Periods;

typedef struct InterruptRow {
    Histogram durations;
    Periods periods;
} InterruptRow;

/* Costs leave out the interrupts and other tasks that ran meanwhile. */
typedef struct Row {
    FunctionId function;
    uint64_t calls; /* for a task, how often it was switched in */
    uint64_t samples;
    Cost own;
    Cost inclusive; /* recursion counts once */
    Durations durations;
    InterruptRow *interrupt; /* NULL for others */
} Row;

typedef struct CallEdge {
    FunctionId caller;
    FunctionId callee;
    uint64_t calls;
    Cost inclusive;
} CallEdge;

typedef enum Counter {
    COUNTED_BYTES,
    COUNTED_INSTRUCTIONS,
    COUNTED_TIME,
    COUNTED_UNTRACED_TIME, /* that the trace counts while it is paused; it is no part of the above
                            */
    COUNTED_TIME_MARKS,    /* cycle counts, timestamps or arrival marks */
    COUNTED_SAMPLES,
    COUNTED_SLEEP_SAMPLES,
    COUNTED_GAPS,
    COUNTED_PAUSES,
    COUNTED_WARNINGS,
    COUNTED_TOO_DEEP, /* calls and interrupts past the limits */
    COUNTED_INFERRED,
    COUNTED_DATA,
    COUNTED_LINES,
    COUNTER_COUNT,
} Counter;

/* What a summary holds beside its counts and rows. */
typedef enum SummaryPart {
    SUMMARY_EDGES = 1 << 0,
    SUMMARY_COVERAGE = 1 << 1,
    SUMMARY_WORDS = 1 << 2,  /* for the text index; they are not merged */
    SUMMARY_SKETCH = 1 << 3, /* its stretches must be added in order */
} SummaryPart;

typedef struct Summary {
    unsigned parts;
    uint64_t counts[COUNTER_COUNT];
    ClockSource source; /* the coarsest */
    TimeUnit unit;
    bool has_clock;
    int64_t widest; /* the longest time between two marks of time */
    GArray *rows;
    GArray *row_numbers; /* by function, plus 1 */
    GArray *edges;
    GHashTable *edge_numbers;
    Coverage *coverage;
    GHashTable *words;
    Sketch *sketch;
    uint8_t *data_filter; /* a Bloom filter of data addresses and values; NULL if there are none */
} Summary;

Summary *summary_new(unsigned parts);
void summary_free(Summary *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Summary, summary_free)

/* These add what is missing. The result lasts until the next is added. */
Row *summary_row(Summary *summary, FunctionId function);
InterruptRow *row_interrupt(Row *row);
CallEdge *summary_edge(Summary *summary, FunctionId caller, FunctionId callee);

/* NULL if it has none. */
const Row *summary_find(const Summary *summary, FunctionId function);

void summary_take_coverage(Summary *summary, Coverage *coverage);
void summary_note_clock(Summary *summary, ClockSource source, TimeUnit unit);

/* By the word, and by the low bits, which are all that a DWT may send. */
static inline uint32_t data_address_key(uint64_t address)
{
    return (uint16_t)address / sizeof(uint32_t);
}

void summary_note_data(Summary *summary, uint32_t address_or_value);
bool summary_may_have_data(const Summary *summary, uint32_t address_or_value);

/* The sign is 1 for the longer, -1 for the shorter. Of equals, the one that ended first wins. */
bool extreme_beats(const Extreme *a, const Extreme *b, int sign);

void durations_merge(Durations *into, const Durations *other);
void periods_merge(Periods *into, const Periods *other);

static inline void periods_add(Periods *to, int64_t period)
{
    periods_merge(to, &(Periods){1, (double)period, 0, period, period});
}

/* All but the coverage, the words and the sketch. Its functions keep their numbers. */
GBytes *summary_pack(const Summary *summary);

/* Adds to what it holds. */
bool summary_unpack(Summary *into, GBytes *bytes, const StreamInfo *stream, unsigned functions);
