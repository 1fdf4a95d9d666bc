/* OrbFlow: packets of a tag, a payload and a checksum, each COBS-encoded and closed by a zero.
 * Threads: one at a time for each Orbflow; orbflow_encode from any. */
#pragma once

#include "capture/staging.h"

/* Orbuculum starts its capture files with this. */
#define ORBFLOW_FILE_HEADER "%%ORBFLOW1.0.0%%"

typedef struct OrbflowCounts {
    uint64_t good_packets;
    uint64_t good_bytes; /* as encoded */
    uint64_t bad_packets;
} OrbflowCounts;

typedef struct Orbflow Orbflow;

Orbflow *orbflow_new(Staging *staging);
void orbflow_free(Orbflow *orbflow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Orbflow, orbflow_free)

void orbflow_feed(Orbflow *orbflow, const uint8_t *bytes, size_t size);

/* Starts anew, perhaps in mid-packet. Returns the size of a packet that was left unfinished. */
size_t orbflow_break(Orbflow *orbflow);

bool orbflow_is_confident(const Orbflow *orbflow);
OrbflowCounts orbflow_counts(const Orbflow *orbflow);

/* Appends the bytes as packets of that tag. */
void orbflow_encode(GByteArray *packets, unsigned tag, const uint8_t *bytes, size_t size);
