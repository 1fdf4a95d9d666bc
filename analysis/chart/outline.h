/* A stream's cells, as fine as a view needs within it, and coarse outside.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/chart/picture.h"

typedef enum Blank {
    BLANK_NONE,
    BLANK_DELETED,
    BLANK_UNINDEXED, /* its length in time is a guess */
} Blank;

typedef struct Outline {
    GHashTable *decoded; /* by offset, the sketches of what is not indexed */
    Sketch *sketch;
    GByteArray *blanks; /* a Blank for each cell */
    uint64_t end;       /* the offset after the last */
} Outline;

/*
 * The view is in the stream's own times, or with "by_offset" in its bytes. The outline starts as
 * zeros, and may be gathered again for another view.
 */
bool outline_gather(Outline *outline, Analysis *analysis, const StreamInfo *stream, Viewport view,
                    bool by_offset, GError **error);
void outline_clear(Outline *outline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outline, outline_clear)

/* The offsets that hold the view. False if some of that has no place in time yet. */
bool outline_locate(const Outline *outline, Viewport view, Stretch *stretch);

/* The cells' frames go to that track. */
void outline_draw(const Outline *outline, Track frames, Picture *picture);
