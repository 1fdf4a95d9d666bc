/* Sends a store's captures to an archive. A store has one sender at a time.
 * Threads: one at a time for each Sender; it starts its uploads' own. */
#pragma once

#include <stdatomic.h>

#include "base/json.h"
#include "storage/store.h"

#define DEFAULT_APPLIANCE_CACHE UINT64_C(100000000)

/*
 * Updates the entry's "events", each of which has "id", "buffer" and "offset" if it has a place.
 * The search object is kept for it from one call to the next.
 */
typedef void (*EventFinder)(void *context, Store *store, const CaptureInfo *capture, json_t *entry,
                            json_t *search);

/* What it points to must outlive the sender. */
typedef struct SenderOptions {
    const char *url;
    const char *credentials_path; /* may be NULL */
    const char *appliance;
    char *const *send; /* as policy.h takes them */
    uint64_t upload_rate;
    uint64_t cache_size;
    bool is_once; /* no recorder of this process is about to start */
    const atomic_bool *stop;
    EventFinder find_events;
    void (*on_progress)(void *context, uint64_t just_sent, uint64_t waiting);
    void *context;
} SenderOptions;

typedef struct Sender Sender;

/* What can be told with no store, credentials or link. */
bool sender_check(const SenderOptions *options, GError **error);

/* Nothing is contacted yet. */
Sender *sender_open(const char *directory, const SenderOptions *options, GError **error);
void sender_close(Sender *sender);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sender, sender_close)

/* Updates each capture's standing and events. It needs no link. */
bool sender_survey(Sender *sender, GError **error);

/* Sends all that waits, the pinned first, and then the manifest. It may be tried again. */
bool sender_run(Sender *sender, GError **error);

/* After a run: fails if it had to pass over a pack. */
bool sender_check_all_read(Sender *sender, GError **error);

/* Where its manifest is, below the URL. */
const char *sender_folder(const Sender *sender);
