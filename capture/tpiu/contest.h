/* Chooses among the 16 alignments of the bytes held back. Rounds are held on the first 32, 64, 128,
 * ... bytes, so the outcome does not depend on how they arrived. A full sync settles it. Without
 * one, an alignment drops out when it breaks the format's rules more than the others, names
 * strangers where another names known IDs, or yields worse packets.
 * Threads: one at a time for each Contest. */
#pragma once

#include "capture/tpiu/survey.h"

enum {
    CONTEST_LIMIT = 4096, /* the last round */
    SCOUT_SIZE = 256,
};

typedef struct Contest {
    bool defending;     /* the window starts with a doubtful frame of the alignment in use */
    unsigned id;        /* in force before that frame */
    bool has_favourite; /* the alignment of the first byte wins a tie */
    size_t round;
    unsigned remaining; /* a bit for each alignment */
} Contest;

typedef enum Outcome {
    OUTCOME_WAIT,   /* for more bytes */
    OUTCOME_NOBODY, /* the window does not start with frames */
    OUTCOME_GUESS,  /* others did as well as the winner */
    OUTCOME_SURE,
} Outcome;

Contest contest_open(bool has_favourite);

/* The alignment in use keeps its place unless it clearly loses; then the outcome is NOBODY. */
Contest contest_defend(unsigned id);

/* With last, no more bytes will come, and the outcome is never WAIT. */
Outcome contest_run(Contest *contest, const Window *window, bool last, Survey *winner);

/*
 * In garbage: whether frames resume near the start of the window, of which it reads SCOUT_SIZE
 * bytes. If so, *skip is a place safely past the garbage.
 */
Outcome contest_scout(const Window *window, bool last, size_t *skip);
