/* All that the daemon keeps for one source: checked first, and then started.
 * Threads: the main thread. */
#pragma once

#include "daemon/relay.h"
#include "daemon/setup.h"
#include "recorder/station.h"

typedef struct Post {
    char *name; /* NULL for the post that adopts probes */
    Target *target;
    RecordingOptions options;
    SetupPlan *plan;
    char *openocd;
    Relay *relay;
    char *orbflow_port;
    char **id_ports;

    /* Texts that differ if the configuration's settings do. */
    char *connection_settings;
    char *target_settings;
} Post;

/* Checks the arguments and reads their files, but opens no port or probe. */
Post *post_new(const Arguments *arguments, GError **error);

/* Its recordings must have ended. */
void post_free(Post *post);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Post, post_free)

/* The caller has completed the options. It may be started again after it has ended or failed. */
bool post_start(Post *post, Station *station, GError **error);

void post_end(const Post *post, Station *station);

/* The running post takes on the other's limits, triggers and target, with no break. */
void post_adjust(Post *post, Post *wanted, Station *station);

/* A NULL name finds the one that adopts probes. */
Post *post_find(const GPtrArray *posts, const char *name);
