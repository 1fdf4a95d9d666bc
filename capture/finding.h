/* What a look at one link of the chain from probe to image has shown.
 * Threads: one at a time for each array of findings. */
#pragma once

#include <glib.h>

/* In the order in which they depend on each other. */
typedef enum ChainLink {
    CHAIN_PROBE,
    CHAIN_CLOCK,
    CHAIN_PINS,
    CHAIN_SYNC,
    CHAIN_IDS,
    CHAIN_PACKETS,
    CHAIN_IMAGE,
} ChainLink;

typedef enum Health {
    HEALTH_GOOD,
    HEALTH_DOUBTFUL,
    HEALTH_BROKEN,
} Health;

typedef struct Finding {
    ChainLink link;
    Health health;
    char *text; /* "what was seen", or "what was seen; the remedy" unless all is good */
} Finding;

/* An array of Finding that clears its elements. */
GArray *findings_new(void);
void findings_add(GArray *findings, ChainLink link, Health health, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

const char *chain_link_name(ChainLink link);
const char *health_name(Health health);
