/* A thread of low priority that reads a capture behind its recorder, and acts on a watchlist. How
 * far it has got is among the capture's notes, so the next one goes on from there.
 * Threads: any, until its owner's calls watcher_finish. */
#pragma once

#include "recorder/triggers/trigger.h"

typedef struct WatcherStatus {
    uint64_t lag_bytes; /* stored, but not looked at yet */
    int64_t lag_us;
    uint64_t fired;
    uint64_t refused;
    uint64_t violations;
    uint64_t doubts;       /* places at which a rule could not be decided */
    uint64_t passed_bytes; /* deleted before they were looked at */
} WatcherStatus;

typedef struct Watcher Watcher;

/* It idles until it has a watchlist. */
Watcher *watcher_start(const char *store_directory, const char *capture_name);

/* Trace from that time on is new to the list. The target has the images that it follows. */
void watcher_set_list(Watcher *watcher, Watchlist *list, const Target *target, Moment now);

/* Tells it when trace last came. */
void watcher_hear(Watcher *watcher, Moment last_trace);

/* Tells it of a reset that the trace may not show. */
void watcher_hear_reset(Watcher *watcher, Moment moment);

/* Waits until it has looked at all that is indexed. */
void watcher_catch_up(Watcher *watcher);

WatcherStatus watcher_status(Watcher *watcher);

/* Lets it go on for at most that long, while there is more to look at. */
void watcher_finish(Watcher *watcher, int64_t patience_us);
