/* A thread of low priority that keeps the figures of a capture's watches, behind its recorder.
 * Threads: surveyor_configure from any; the rest from the one that starts it. */
#pragma once

#include "storage/store.h"

typedef struct Surveyor Surveyor;

/* The texts must outlive it. It idles until it is first configured. */
Surveyor *surveyor_start(const char *store_directory, const char *capture_name);

/* The watches of the recorder's own settings, or NULL. Those that are new start at the moment. */
void surveyor_configure(Surveyor *surveyor, char **subjects, Moment now);

/* Lets it go on until that monotonic time at most, while there is more to read. */
void surveyor_finish(Surveyor *surveyor, int64_t deadline_us);
