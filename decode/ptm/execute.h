/* What each PTM packet means for the program flow. An atom runs through the next waypoint.
 * Threads: one at a time for each Follower. */
#pragma once

#include "decode/etmv3/follower.h"
#include "decode/ptm/packet.h"

void ptm_execute(Follower *follower, uint64_t offset, const PtmPacket *packet);

void ptm_run_waypoint(Follower *follower, uint64_t offset, bool taken, uint32_t cycles);

/* Takes atoms and plain branches straight to the flow. */
size_t ptm_run_fast(Follower *follower, const uint8_t *bytes, size_t size, uint64_t offset);
