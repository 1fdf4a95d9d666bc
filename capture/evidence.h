/* Rates the bytes of a port whose framing is not known, to choose among wirings.
 * Threads: any; it keeps no state. */
#pragma once

#include "capture/deframer.h"

/*
 * How much the bytes look like trace under the framing that fits best: the scores of their IDs'
 * bytes, and their sync words. Of the sink only score and context are used.
 */
int64_t framed_score(const uint8_t *bytes, size_t size, const DeframerSink *scorer);
