/* The configuration file. Its keys are the options of serve; docs/configuration.md describes it.
 * Threads: the main thread. */
#pragma once

#include "daemon/post.h"

typedef struct Config {
    Arguments general;      /* the store, the web server and the archive */
    char *general_settings; /* a text that differs if those do */
    GPtrArray *posts;       /* of Post, none of them started */
    GPtrArray *memory;      /* what the arguments point to */
} Config;

/* An error names the file, the line and the key. */
Config *config_load(const char *path, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* Of Rule, and never empty. If the capture is a source of the file, other sources' are left out. */
GPtrArray *config_load_rules(const char *path, const char *capture, GError **error);
