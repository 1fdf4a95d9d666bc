/* Turns sightings into notes with pins, and runs the triggers' commands.
 * Threads: one at a time for each Firing; the watcher's. */
#pragma once

#include "recorder/triggers/cause_finder.h"

typedef struct Firing {
    json_t *latest;      /* by the trigger's name: its last note's "id", and "last_us" of its last
                            sighting */
    json_t *news;        /* notes that are yet to be announced, each with its "command" */
    GPtrArray *commands; /* of GSubprocess */
    uint64_t fired;
    uint64_t refused; /* for want of budget */
} Firing;

void firing_init(Firing *firing);

/* Gives running commands a few seconds to end. */
void firing_clear(Firing *firing);

/* The sightings are dated, and in order. The notes are being edited. */
bool firing_record(Firing *firing, const Timeline *timeline, Notes *notes, const GArray *sightings,
                   GError **error);

/* For a note that was added elsewhere. */
void firing_add_news(Firing *firing, const Trigger *trigger, const json_t *note);

/* Once the notes are saved: logs the new ones, and starts their commands. */
void firing_announce(Firing *firing, const Timeline *timeline);
