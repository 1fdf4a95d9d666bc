/* Samples of the SWO pin to bytes, following the target's clock.
 * Threads: one at a time for each SwoDecoder. */
#pragma once

#include "capture/pins/swo/code.h"

typedef struct SwoDecoder SwoDecoder;

typedef struct SwoSettings {
    const LineCode *code;
    int channel;
    double unit; /* 0 lets a self-timed code find it */
    bool inverted;
} SwoSettings;

typedef struct SwoCounts {
    uint64_t frames;
    uint64_t errors;
    uint64_t samples, units; /* the length of the good frames, in both measures */
} SwoCounts;

/* The wiring's channel, code and rate. */
SwoSettings swo_settings(const Wiring *wiring, const LogicFormat *logic);

SwoDecoder *swo_decoder_new(const SwoSettings *settings, const LogicFormat *logic,
                            const ByteSink *sink, const Judge *judge);
void swo_decoder_feed(SwoDecoder *decoder, const uint8_t *bytes, size_t size);
void swo_decoder_restart(SwoDecoder *decoder);
SwoCounts swo_decoder_counts(const SwoDecoder *decoder);
void swo_decoder_free(SwoDecoder *decoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SwoDecoder, swo_decoder_free)
