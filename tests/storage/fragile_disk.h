/* Logs every change to a store's files, and works out what a power cut after any of them leaves. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum Survival {
    SURVIVE_SYNCED, /* and nothing else */
    SURVIVE_ALL,    /* as after a kill */
    SURVIVE_SOME,   /* any sectors of what was not synced */
    SURVIVAL_COUNT,
} Survival;

/* The directory exists, and is empty. */
void fragile_disk_start(const char *directory);
void fragile_disk_stop(void);

/* Of the changes so far. */
unsigned fragile_disk_count(void);

/*
 * Fills a new directory with what is left by a cut after that many changes, unless the set of texts
 * shows that an earlier cut left the same.
 */
bool fragile_disk_cut(unsigned count, Survival survival, GHashTable *seen, const char *directory);

void fragile_disk_forget(void);
