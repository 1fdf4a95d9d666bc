/* Turns a source's bytes into bytes per trace ID. It has no timer: each ID's bytes, and the place
 * of every gap and trigger among them, are the same however the input is cut.
 * Threads: one at a time for each Deframer; the sink is called on that thread. */
#pragma once

#include <stdint.h>

#include "base/gap.h"
#include "capture/framing.h"

enum {
    TRACE_ID_COUNT = 128,
};

typedef struct DeframerSink {
    /* An ID's bytes come in order. No order holds between IDs, except around gaps and triggers. */
    void (*data)(void *context, unsigned id, const uint8_t *bytes, size_t size);

    /* Affects all IDs, and follows all their earlier data. lost_bytes is 0 when unknown. */
    void (*gap)(void *context, GapReason reason, uint64_t lost_bytes);
    void (*trigger)(void *context);

    /*
     * Rates bytes as packets of that ID, to choose between framings and between alignments:
     * above 0 for evidence that they are trace, below 0 against, in proportion to their number.
     * The bytes may start in mid-packet. id is negative for an input taken as unframed.
     */
    int64_t (*score)(void *context, int id, const uint8_t *bytes, size_t size);
    void *context;
} DeframerSink;

typedef struct DeframerOptions {
    Framing framing;
    bool starts_aligned;  /* TPIU: the first byte starts a frame, as in an on-chip buffer */
    unsigned unframed_id; /* the ID given to the bytes of FRAMING_NONE */
} DeframerOptions;

typedef struct Deframer Deframer;

Deframer *deframer_new(const DeframerOptions *options, const DeframerSink *sink);
void deframer_free(Deframer *deframer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Deframer, deframer_free)

/* On return the sink has all that can be told from the input so far. */
void deframer_feed(Deframer *deframer, const uint8_t *bytes, size_t size);

/* Input was lost here: settles what is held back, reports the gap, and looks for frames anew. */
void deframer_gap(Deframer *deframer, GapReason reason, uint64_t lost_bytes);

/* Decides on the bytes held so far if they fit a framing well, rather than wait for more. */
void deframer_hurry(Deframer *deframer);

/* The input has ended: settles what is held back. A part of a frame is a GAP_TRUNCATED. */
void deframer_finish(Deframer *deframer);

/* FRAMING_AUTO until detection has decided. */
Framing deframer_framing(const Deframer *deframer);

/*
 * False while the framing or alignment is undecided or a mere guess, and while errors are
 * frequent. Deframing cannot be undone, so the caller keeps the source's own bytes meanwhile.
 */
bool deframer_is_confident(const Deframer *deframer);
