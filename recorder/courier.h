/* A daemon's thread for its archive: it sends the store there, or keeps a mirror up to date. After
 * a failure it waits longer and longer.
 * Threads: courier_status from any; the rest from the one that starts it. */
#pragma once

#include "analysis/progress.h"
#include "storage/archive/sender.h"

typedef struct Courier Courier;

/* What the options point to must outlive it. It sets their callbacks itself. */
Courier *courier_start_sending(const char *directory, const SenderOptions *options);
Courier *courier_start_following(const Store *mirror);

void courier_stop(Courier *courier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Courier, courier_stop)

/* "url", "sent_bytes" and "failures" since the start, and the "problem" that holds it up, if any.
 */
json_t *courier_status(Courier *courier);

typedef struct Shipment {
    uint64_t sent_bytes; /* of packs */
    char *folder;        /* the caller frees it */
} Shipment;

/* In the calling thread, and with no second try. */
bool courier_deliver_once(const char *directory, const SenderOptions *options, Progress *progress,
                          Shipment *shipment, GError **error);
