/* A stretch of one pin, as pulses of alternating level.
 * Threads: any; it keeps no state. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Pulse i lasts from times[i] to times[i + 1]. The first and the last may be longer in truth. */
typedef struct Line {
    int64_t *times;
    size_t count;
    bool first_level;
    bool ends; /* no sample follows */
} Line;

static inline bool line_level(const Line *line, size_t pulse)
{
    return line->first_level ^ (pulse & 1);
}

static inline double line_width(const Line *line, size_t pulse)
{
    return (double)(line->times[pulse + 1] - line->times[pulse]);
}

/* The line without pulses much shorter than the unit. times may be the line's own. */
Line line_without_glitches(const Line *line, double unit, int64_t *times);

/* Whether nearly all its rising or falling edges come at one pace, as a clock's or a PWM's do. */
bool line_is_steady(const Line *line);

enum {
    MOST_SHORT_WIDTHS = 3
};

/* The mean widths of the groups of shortest pulses. One may be glitches. Returns how many. */
size_t line_short_widths(const Line *line, double widths[MOST_SHORT_WIDTHS]);
