/* A stream of formatter frames: finds their alignment, watches it, and finds it again.
 * Threads: one at a time for each Tpiu. */
#pragma once

#include "capture/staging.h"

typedef struct TpiuOptions {
    bool trusted; /* frames start at the first byte and after each gap; only a sync moves them */
    bool dstream; /* the last 8 bytes of every 512 are the probe's */
} TpiuOptions;

typedef struct TpiuCounts {
    uint64_t frames;
    uint64_t syncs;
    uint64_t status_records;
    uint64_t faults;  /* frames passed on although a formatter should not send them */
    uint64_t losses;  /* of the alignment */
    uint64_t garbage; /* bytes that fit no frame */
} TpiuCounts;

typedef struct Tpiu Tpiu;

Tpiu *tpiu_new(TpiuOptions options, Staging *staging);
void tpiu_free(Tpiu *tpiu);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tpiu, tpiu_free)

void tpiu_feed(Tpiu *tpiu, const uint8_t *bytes, size_t size);

/*
 * Settles what is held back, and starts anew after lost_bytes (0 when unknown). Returns the size
 * of a frame that was left unfinished.
 */
size_t tpiu_break(Tpiu *tpiu, uint64_t lost_bytes);

/* Ends a contest on the frames held so far, if there are a few. */
void tpiu_hurry(Tpiu *tpiu);

bool tpiu_is_confident(const Tpiu *tpiu);
TpiuCounts tpiu_counts(const Tpiu *tpiu);
