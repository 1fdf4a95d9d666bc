/* An appliance's folder in the archive, and the manifest that it alone may write there.
 * Threads: the sender's. */
#pragma once

#include "storage/archive/account.h"

typedef struct Publisher {
    Sql *ledger;
    const char *appliance;
    char *folder;
    ObjectVersion version; /* of the manifest that is known to be ours */
    json_t *published;     /* what this process last listed in it */
    int64_t published_us;
} Publisher;

bool publisher_init(Publisher *publisher, Sql *ledger, const char *appliance, GError **error);
void publisher_clear(Publisher *publisher);

/*
 * Looks at the manifest, and moves to a new folder if another appliance has written it. If the
 * archive has been emptied, it empties the ledger too, and says so.
 */
bool publisher_greet(Publisher *publisher, const Bucket *bucket, bool *was_emptied, GError **error);

/* The manifest's "captures". */
json_t *publisher_listing(GHashTable *accounts);

/* Whether that differs from what the archive has, or a sign of life is due. */
bool publisher_is_due(const Publisher *publisher, const json_t *listing);

bool publisher_write(Publisher *publisher, const Bucket *bucket, json_t *listing, GError **error);
