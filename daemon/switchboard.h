/* Starts and stops sources by name. It opens only what the daemon was given, the demo, and probes
 * that are plugged in.
 * Threads: the main thread, which Orders hands each order to. */
#pragma once

#include "daemon/post.h"
#include "recorder/orders.h"

typedef struct Switchboard {
    Station *station;
    const GPtrArray *posts;
    const Post *plain; /* has the default settings, for a probe that no post adopts */
    bool has_demo;     /* it was asked for at the start */
} Switchboard;

/* An OrderHandler. */
bool switchboard_obey(void *switchboard, const Order *order, GError **error);
