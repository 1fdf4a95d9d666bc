/* What a sender knows of one capture. It is kept in the ledger, and outlasts the capture.
 * Threads: the sender's. */
#pragma once

#include "storage/archive/ledger.h"
#include "storage/pins.h"

typedef struct Account {
    char *uuid;
    char *home; /* the folder of its objects, which stays if the manifest moves */
    char *key;
    json_t *entry; /* for the manifest */

    /*
     * "packs", and for each stream in "streams": the runs that are sent. "from" and "from_bytes":
     * the pack and source byte from which all was to be sent. "losses": those before that.
     * "search": the event finder's.
     */
    json_t *state;

    json_t *saved; /* those two, as the ledger has them */
    int64_t orphaned_us;

    /* Texts that change if there may be new notes or summaries; or new events. */
    char *described;
    char *searched;
} Account;

/* Of Account, by UUID. */
GHashTable *accounts_load(Sql *ledger, GError **error);
Account *account_new(const char *folder, const char *uuid);
void account_save(Account *account, Sql *ledger);

/* For a capture that began after archiving did: whatever it lacks by now is a loss. */
void account_await_all(Account *account);

/* Takes in the capture's name and policy, what waits, and what retention has deleted unsent. */
void account_survey(Account *account, Sql *ledger, Store *store, const CaptureInfo *capture,
                    const Shelf *shelf, const char *send);

/* Whether that pack should be sent now. */
bool account_awaits(const Account *account, const PackInfo *pack);

void account_add_pack(Account *account, const json_t *pack);

/* Whether that part of the stream is sent. */
const json_t *account_find_run(const Account *account, const char *stream_key, int64_t from,
                               int64_t to);

/* For STANDING_KEY. */
json_t *account_standing(const Account *account, const char *folder);

/* NULL if the manifest need not list it. */
json_t *account_manifest_entry(const Account *account);
