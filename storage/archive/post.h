/* Sends a parcel, with the images that it needs and a catalogue, and enters it in the ledger.
 * Threads: the sender's. */
#pragma once

#include "storage/archive/parcel.h"

/* It is in the archive for readers only once a manifest lists the account's new catalogues. */
bool parcel_post(const Parcel *parcel, const Bucket *bucket, Store *store, Sql *ledger,
                 Account *account, GError **error);
