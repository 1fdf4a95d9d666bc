/* What each kind of port implements, to turn pin samples into the bytes that the target sent.
 * Threads: one at a time for each receiver; detect and examine from any. */
#pragma once

#include "base/gap.h"
#include "capture/finding.h"
#include "capture/pins/wiring.h"

/* Evidence that bytes, framed or not, are trace: about 1 for each good byte, at most 0 for noise.
 */
typedef struct Judge {
    int64_t (*score)(void *context, const uint8_t *bytes, size_t size);
    void *context;
} Judge;

typedef struct ByteSink {
    void (*data)(void *context, const uint8_t *bytes, size_t size);
    void (*gap)(void *context, GapReason reason, uint64_t lost_bytes);
    void (*trigger)(void *context);
    void *context;
} ByteSink;

typedef struct Samples {
    const LogicFormat *logic; /* NULL for the words of a WIRING_PORT */
    const uint8_t *bytes;
    size_t size; /* in bytes */
} Samples;

typedef struct Candidate {
    Wiring wiring;
    int64_t score;
    bool is_poor; /* little but its syncs looks like trace */
} Candidate;

/* The sink gets the same however the samples are cut, even inside a sample. */
typedef struct ReceiverKind {
    /* The wiring is complete. The logic format outlives the receiver. */
    void *(*open)(const Wiring *wiring, const LogicFormat *logic, const ByteSink *sink,
                  const Judge *judge, GError **error);
    void (*feed)(void *receiver, const uint8_t *bytes, size_t size);

    /* The samples break off: passes on what is held back, and starts afresh at a whole sample. */
    void (*restart)(void *receiver);
    void (*free)(void *receiver);

    /* Appends a Candidate for each complete wiring that agrees with the given one and scores above
     * 0. */
    void (*detect)(const Wiring *given, const Samples *samples, const Judge *judge,
                   GArray *candidates);

    /* Appends what the samples show of the clock and the pins, wired so. The wiring may be partial.
     */
    void (*examine)(const Wiring *wiring, const Samples *samples, const Judge *judge,
                    GArray *findings);
} ReceiverKind;

extern const ReceiverKind swo_receiver;
extern const ReceiverKind parallel_receiver; /* WIRING_PINS and WIRING_PORT */
