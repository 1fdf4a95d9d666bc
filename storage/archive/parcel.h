/* Makes what a sender sends: a catalogue's entry, and the object that it describes.
 * Threads: parcel_of_pack from any; the rest from the sender's. */
#pragma once

#include "storage/archive/account.h"

typedef struct Parcel {
    json_t *entry;   /* NULL if there is nothing new */
    GBytes *content; /* NULL if there is none to send */
    Checksums sums;
    char *key;
} Parcel;

void parcel_clear(Parcel *parcel);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parcel, parcel_clear)

/* It uses only the store's paths, and so any thread may call it. */
bool parcel_of_pack(Parcel *parcel, const Store *store, const char *uuid, const char *capture_key,
                    const PackInfo *pack, GError **error);

/* The notes that differ from the ledger's. */
void parcel_of_notes(Parcel *parcel, Sql *ledger, const Account *account, const Notes *notes);

/* Some of the unsent nodes whose trace is sent. The cursor starts at 0, and is moved past them. */
void parcel_of_summaries(Parcel *parcel, Sql *ledger, const Account *account, Store *store,
                         const CaptureInfo *capture, int64_t *cursor);
