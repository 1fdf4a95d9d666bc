/* Decodes one stream as it grows, a round at a time, and looks for the causes of a watchlist.
 * Threads: one at a time for each CauseFinder; the watcher's. */
#pragma once

#include "recorder/triggers/trigger.h"

/* One or more occurrences of a cause that lie close together. */
typedef struct Sighting {
    const Cause *cause;
    const StreamInfo *stream; /* NULL if it was seen in none; then it comes with its moments */
    uint64_t offset;
    uint64_t last_offset;
    Moment first;
    Moment last;
    uint64_t count;
    char *detail;      /* of the first, or NULL */
    json_t *violation; /* the same, if the cause is a rule */
} Sighting;

/* An array of Sighting that frees their details. */
GArray *sightings_new(void);

typedef struct Round {
    Trace *trace;
    const Watchlist *list;
    const Target *next_firmware; /* its start is a reset too; may be NULL */
    GArray *sightings;
    uint64_t passed_bytes;    /* deleted before they were looked at */
    uint64_t passed_by_rules; /* the same, for the rules */
} Round;

typedef struct CauseFinder CauseFinder;

/* A finder serves one watchlist. */
CauseFinder *cause_finder_new(uint64_t offset);
void cause_finder_free(CauseFinder *finder);

/* Of the first byte that it has not looked at. */
uint64_t cause_finder_offset(const CauseFinder *finder);

/* Looks at some more of the stream, and adds to the round. */
bool cause_finder_advance(CauseFinder *finder, const StreamInfo *stream, Round *round,
                          GError **error);
