/* Points and periods of a stored capture, as users name them, in all of its streams at once.
 * Threads: one at a time for each Timeline. */
#pragma once

#include "analysis/choice.h"
#include "storage/notes.h"

typedef struct Point {
    Moment moment;
    json_t *places; /* NULL for a point that was not given */
} Point;

void point_clear(Point *point);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Point, point_clear)

/* A capture as it stands. Its members belong to the caller. */
typedef struct Timeline {
    Store *store;
    const CaptureInfo *capture;
    Trace *trace;
} Timeline;

/* The present if the capture is being recorded, and else its end. */
Moment timeline_now(const Timeline *timeline);

bool point_at_moment(const Timeline *timeline, Moment moment, Point *point, GError **error);

/* It is exact in that stream, and in the others good to a tenth of a second. */
bool point_at_offset(const Timeline *timeline, const StreamInfo *stream, uint64_t offset,
                     Point *point, GError **error);

/* As typed: an offset of the chosen stream, or a time of recording or "now". Both may be NULL. */
typedef struct PointText {
    const char *offset;
    const char *time;
} PointText;

bool point_parse(const Timeline *timeline, const StreamChoice *choice, PointText text, Point *point,
                 GError **error);

typedef struct PeriodText {
    StreamChoice streams;
    PointText from;
    PointText to;
    const char *note; /* the number of one whose pin is the period */
} PeriodText;

typedef struct Period {
    Point from;
    Point to;
} Period;

void period_clear(Period *period);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Period, period_clear)

bool period_parse(const Timeline *timeline, const PeriodText *text, Period *period, GError **error);

/* The period's part of one stream. An end that was not given is the stream's. */
void period_offsets(const Period *period, const StreamInfo *stream, uint64_t *from, uint64_t *to);
