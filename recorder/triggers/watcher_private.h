/* What a watcher's thread shares with its passes.
 * Threads: the watcher's own; others only under its lock. */
#pragma once

#include "recorder/triggers/firing.h"
#include "recorder/triggers/follower.h"
#include "recorder/triggers/rule_checker.h"
#include "recorder/triggers/surveyor.h"
#include "recorder/triggers/watcher.h"

/* What other threads tell the watcher. */
typedef struct Inbox {
    Watchlist *list;
    Target *target;
    Moment list_since;
    Moment last_trace;
    int64_t heard_us; /* on the monotonic clock */
    Moment reset;
} Inbox;

struct Watcher {
    char *directory;
    char *name;
    GThread *thread;
    Store *store;
    ImageCache *images;
    Watchlist *list;
    Moment since;
    GHashTable *finders; /* by the stream's key */
    json_t *progress;    /* "places", "rule_places", "source_bytes" of the port, the last "note" */
    int64_t saved_us;
    RuleChecker checker;
    Surveyor *surveyor;
    Follower follower;
    Firing firing;
    uint64_t silent_causes; /* a bit for each that has fired for this silence */
    int64_t silent_since_us;
    char *problem;
    WatcherStatus own;

    GMutex lock; /* guards the rest */
    GCond changed;
    Inbox inbox;
    WatcherStatus status;
    unsigned asked; /* counts the requests to catch up */
    unsigned answered;
    int64_t deadline_us; /* 0 until it is to finish */
};

/*
 * Takes up what is in the inbox, and looks at some more of the capture. Returns whether a next pass
 * would get further at once. After a failure, the same trace is looked at again.
 */
bool watcher_make_pass(Watcher *watcher, const Inbox *inbox, bool must_save);
