/* How often one function or interrupt has run in one stream, and for how long.
 * Threads: one at a time for each Gauge. */
#pragma once

#include "analysis/subject.h"

enum {
    WATCH_LIMIT = 32,
    GAUGE_BUCKETS = 37, /* up to 1, 2, 5, 10, 20 and so on; the last has no bound */
};

typedef enum GaugeSum {
    SUM_CALLS,
    SUM_TIMED,     /* calls that were seen whole */
    SUM_ESTIMATED, /* those of them that have no mark of time at either end */
    SUM_DURATION,
    SUM_PAUSES, /* and contradictions of the code */
    SUM_GAPS,   /* by reason */
    SUM_BUCKETS = SUM_GAPS + GAP_REASON_COUNT,
    SUM_COUNT = SUM_BUCKETS + GAUGE_BUCKETS,
} GaugeSum;

typedef struct Gauge {
    char *buffer;
    int id;
    bool sees_code;
    char *problem; /* why its last stretch could not be watched, or NULL */
    bool has_clock;
    ClockSource source;
    TimeUnit unit;
    int64_t sums[SUM_COUNT];
    int64_t time;         /* that it has watched for, less the gaps */
    int64_t recent_calls; /* of the last course, like the next */
    int64_t recent_time;
    int64_t shortest;
    int64_t longest;
    Position longest_at;
    int64_t uncertainty; /* of the least certain duration that has bounds */
    Histogram fine;
} Gauge;

Gauge *gauge_new(const char *buffer, int id);
void gauge_free(Gauge *gauge);

/* Durations of different units are not added up: the unit becomes UNIT_MIXED. */
void gauge_note_clock(Gauge *gauge, ClockSource source, TimeUnit unit);
void gauge_add_call(Gauge *gauge, const Frame *frame, Instant end);

/* The longest duration of a bucket. */
int64_t gauge_bucket_bound(unsigned bucket);

/* Those of one watch, one for each stream, as docs/reference/watches.md shows them. */
json_t *gauges_json(const char *subject, const GPtrArray *gauges);

void gauge_pack(const Gauge *gauge, GString *bytes);
Gauge *gauge_unpack(Unpacker *from);

/* A text as pack_bytes() left it, in a new string. */
char *unpack_text(Unpacker *from);
