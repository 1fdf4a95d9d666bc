/* Writes one sequence of Perfetto's TracePacket messages: tracks, and the events on them.
 * Threads: one at a time for each file of sequences. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum TrackEventType {
    TRACK_SLICE_BEGIN = 1,
    TRACK_SLICE_END,
    TRACK_INSTANT,
} TrackEventType;

typedef struct Sequence {
    GString *file;
    unsigned number;
    uint32_t tracks;
    GHashTable *event_names; /* those that the sequence has given a number */
    GHashTable *argument_names;
    GString *interned; /* these two are parts of the next packet */
    GString *event;
} Sequence;

/* Sequences count from 1. */
Sequence sequence_start(GString *file, unsigned number);
void sequence_clear(Sequence *sequence);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sequence, sequence_clear)

/* Returns its UUID. The parent may be 0. Siblings are shown by rank. */
uint64_t sequence_add_track(Sequence *sequence, uint64_t parent, const char *name, unsigned rank);

/* These describe the next event. A name that recurs is sent once; text is sent each time. */
void sequence_name(Sequence *sequence, const char *name);
void sequence_name_once(Sequence *sequence, const char *text);
void sequence_text_argument(Sequence *sequence, const char *name, const char *text);
void sequence_number_argument(Sequence *sequence, const char *name, uint64_t number);

void sequence_add_event(Sequence *sequence, TrackEventType type, uint64_t track,
                        uint64_t nanoseconds);
