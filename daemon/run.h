/* The main loop of record and serve, with their recordings, until a signal or a source ends it.
 * Threads: the main thread. */
#pragma once

#include "daemon/config.h"

typedef struct Run {
    GMainLoop *loop;
    Station *station;
    GPtrArray *posts;
    bool outlives_source; /* unless the source fails */
    const char *config_path;
    Config *config; /* as of the start */
    unsigned seconds;
} Run;

void run_init(Run *run);

/* Takes the post, and returns it. */
Post *run_add_post(Run *run, Post *post);

/* Stores all that was received, whether or not the start went well. */
bool run_finish(Run *run, bool started, GError **error);
