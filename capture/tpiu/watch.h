/* Learns what a stream's frames usually look like, and doubts one that differs. A slip by an odd
 * count shows as strange IDs. One by an even count leaves the IDs as they are, but moves them to
 * other places in the frame and pairs them with other flags.
 * Threads: one at a time for each Watch. */
#pragma once

#include "capture/tpiu/kernel.h"

typedef struct Watch {
    bool known_ids[ID_LIMIT];
    unsigned known_count;
    uint64_t faults; /* that were judged harmless */

    /* These count frames. */
    uint64_t strict_from;
    uint64_t lenience;
    uint64_t markers_from; /* before it, a trigger or flush marker is taken on trust */
    uint64_t epoch;
    uint64_t epoch_end; /* when the places seen become the places expected */

    uint64_t epoch_syncs;
    bool false_alarm; /* about a place, in this epoch */
} Watch;

typedef enum Doubt {
    DOUBT_NONE,
    DOUBT_PLACE,    /* an ID stands where none has stood of late */
    DOUBT_MARKER,   /* a trigger or flush that no known ID follows in its frame */
    DOUBT_STRANGER, /* an ID not seen before */
    DOUBT_FAULT,    /* a formatter should not send this */
} Doubt;

/* For a new alignment. The IDs stay known. */
void watch_restart(Watch *watch, Router *router);

/* Tells the router what to stop at. Returns the number of frames for which that holds. */
uint64_t watch_arm(Watch *watch, Router *router);

Doubt watch_doubt(const Watch *watch, const Router *router, const uint8_t *frame);

/* Learns from a frame that is about to be passed on. */
void watch_accept(Watch *watch, Router *router, const uint8_t *frame, Doubt doubt);
