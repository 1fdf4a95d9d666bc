/* Lends the protocols' knowledge of packets to capture/, which has none.
 * Threads: any, while the target does not change. */
#pragma once

#include "capture/deframer.h"
#include "capture/pins/receiver.h"
#include "decode/target/target.h"

typedef struct PacketJudge {
    const Target *target;
    const char *buffer;
} PacketJudge;

/* The ID of unframed bytes: that of the buffer's one trace unit, or else 0. */
unsigned judge_unframed_id(const PacketJudge *judge);

/* As DeframerSink.score. */
int64_t judge_packets(const PacketJudge *judge, int id, const uint8_t *bytes, size_t size);

/* For bytes that may be framed. The argument must outlive the result. */
Judge judge_of_bytes(PacketJudge *judge);
