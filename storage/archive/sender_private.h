/* What the two halves of a sender share: one surveys the store, and the other sends.
 * Threads: the sender's. */
#pragma once

#include "storage/archive/publisher.h"
#include "storage/archive/sender.h"
#include "storage/archive/upload.h"

enum {
    DESCRIBE_US = 5 * G_USEC_PER_SEC, /* while no backlog is sent */
};

struct Sender {
    SenderOptions options;
    Store *store;
    DiskFile *lock;
    Sql *ledger;
    Publisher publisher;
    Bucket *bucket;       /* NULL until the archive has answered, and after a failure */
    GHashTable *accounts; /* likewise NULL, until they are read again */
    GPtrArray *captures;
    GArray *queue;      /* the most urgent last */
    GPtrArray *uploads; /* the oldest first */
    bool is_link_fast;
    GHashTable *unreadable; /* packs' paths */
    char *complaint;        /* of the last of those */
    bool is_published;      /* the archive's manifest lists all that is sent */
    int64_t surveyed_us;
    int64_t searched_us;
    int64_t described_us;
    int64_t passed_over_us;
};

/* Brings the accounts, the standings and the queue up to date with the store. */
bool sender_take_stock(Sender *sender, GError **error);
void sender_find_events(Sender *sender);
bool sender_save_accounts(Sender *sender, GError **error);
void sender_forget_accounts(Sender *sender);

/* It changes with the capture's trace, summaries or notes, which the store must have read last. */
char *sender_capture_version(const Sender *sender, const Account *account,
                             const CaptureInfo *capture);
