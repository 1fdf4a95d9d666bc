/* Makes a new capture from the source's own bytes that an old one kept.
 * Threads: one at a time for each Store. */
#pragma once

#include "capture/framing.h"
#include "capture/pins/wiring.h"
#include "decode/target/target.h"
#include "storage/store.h"

typedef struct ReframeOptions {
    const char *old_name;
    const char *new_name;
    const Target *target; /* corrects the old capture's description */
    Framing framing;
    WiringOptions wiring;
} ReframeOptions;

bool reframe(Store *store, const ReframeOptions *options, GError **error);

/* How many of the source's bytes it would have to go by. */
uint64_t reframe_kept(Store *store, const CaptureInfo *capture);
