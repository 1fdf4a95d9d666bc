/* Stands before a destination, when a file describes its trace IDs. A few other IDs are kept, as
 * the description may be incomplete. Any more are taken for stale memory, and only counted.
 * Threads: one at a time for each IdFilter; the importer's. */
#pragma once

#include "recorder/intake.h"

typedef struct IdFilter IdFilter;

/* IDs of either target pass. Both must outlive it. It puts itself in the destination's place. */
IdFilter *id_filter_new(const Target *described, const Target *corrections,
                        Destination *destination);

/* One notice, if any bytes were left out. */
void id_filter_report(const IdFilter *filter, const char *name);
void id_filter_free(IdFilter *filter);
