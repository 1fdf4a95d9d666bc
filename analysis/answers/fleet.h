/* What the command line and the API say about an archive that is opened as a store.
 * Threads: one at a time for each Store. */
#pragma once

#include "base/json.h"
#include "storage/store.h"

/* "captures", as for any store, and "fleet" with its "appliances" and their latest "events". */
json_t *fleet_json(Store *store, GError **error);
