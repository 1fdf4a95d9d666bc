/* The boxes and points of one stream's tracks. Those that share a column of pixels become one.
 * Threads: one at a time for each Picture. */
#pragma once

#include "analysis/chart/chart.h"

typedef enum Track {
    TRACK_CALLS,
    TRACK_SAMPLES,
    TRACK_INTERRUPTS,
    TRACK_TASKS,
    TRACK_LINES,
    TRACK_FAULTS,
    TRACK_LOSSES,
    TRACK_UNFOLLOWED,
    TRACK_BLANKS,
    TRACK_COUNT,
} Track;

typedef enum BoxFlag {
    BOX_MEASURED = 1 << 0, /* neither end is an estimate */
    BOX_INFERRED = 1 << 1,
    BOX_MERGED = 1 << 2,  /* it stands for several, and is named after the longest */
    BOX_SAMPLED = 1 << 3, /* it comes from a sketch or a PC sample */
} BoxFlag;

enum {
    NO_DURATION = -1,
};

/* Its times are the stream's own. */
typedef struct Box {
    int64_t start;
    int64_t end;
    const char *text; /* in the function's place; it is copied */
    uint64_t count;
    FunctionId function;
    unsigned flags;
    Position position;
    int64_t duration; /* from entry to exit, which a box that is cut does not show */
} Box;

typedef struct Picture Picture;

/* The view is in the stream's own times. */
Picture *picture_new(Viewport view);
void picture_free(Picture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Picture, picture_free)

/* Each row, and each kind below, must be given in order of time. */
void picture_add_box(Picture *picture, Track track, unsigned row, Box box);
void picture_add_values(Picture *picture, int64_t start, int64_t end, Values values);
void picture_add_duration(Picture *picture, Box interrupt);
void picture_add_place(Picture *picture, int64_t time, uint64_t offset);

/* The shift takes its times to the axis. */
json_t *picture_json(const Picture *picture, Functions *functions, int64_t shift);
