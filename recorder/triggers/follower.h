/* Notices that a target's code files have been rebuilt.
 * Threads: the watcher's; follower_request_switch from any, with a Store of its own. */
#pragma once

#include "recorder/triggers/trigger.h"

typedef struct Follower {
    Target *current;  /* the images that the target is taken to run */
    Target *next;     /* those that wait for a reset, or NULL */
    int64_t built_us; /* when the last of these was written, by the wall clock */
    char *version;    /* of the files, when they were last read */
} Follower;

/* Reads the watchlist's files again if they have changed. The name is for notices. */
void follower_look(Follower *follower, const Watchlist *list, const char *name);

/* The next images become the current ones. */
void follower_switch(Follower *follower);

void follower_clear(Follower *follower);

/* From any process: has the capture's recorder take its rebuilt files from now on. */
bool follower_request_switch(const Timeline *timeline, GError **error);

/* The settings of a capture's notes that carry this. */
#define FOLLOWS_SETTING "follows_files"
#define SWITCH_SETTING "switch_files"
