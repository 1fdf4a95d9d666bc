/* A thread that connects a source and moves its bytes into a bounded ring, and does no more.
 * Threads: reader_stop and reader_fill from any; the rest one at a time for each Reader. */
#pragma once

#include "base/gap.h"
#include "capture/framing.h"
#include "capture/pins/logic.h"
#include "capture/source.h"

typedef enum DeliveryKind {
    DELIVERY_NONE,         /* the deadline passed */
    DELIVERY_CONNECTED,    /* framing is what the device is known to send, or FRAMING_AUTO */
    DELIVERY_DATA,         /* bytes and size */
    DELIVERY_GAP,          /* reason and lost_bytes: loss within a connection */
    DELIVERY_DISCONNECTED, /* the connection ended or could not be made; error if it failed */
    DELIVERY_END,          /* nothing more will come */
} DeliveryKind;

typedef struct Delivery {
    DeliveryKind kind;
    int64_t monotonic_us; /* when it reached this machine */
    int64_t wall_us;
    const uint8_t *bytes;
    size_t size;
    Framing framing;
    const LogicFormat *logic; /* when connected, if the bytes are pin samples; the source owns it */
    GapReason reason;
    uint64_t lost_bytes; /* 0 when unknown */

    /* ERROR_NOT_FOUND means that nothing is there yet. Repeats of one error are not delivered. */
    const GError *error;
} Delivery;

typedef struct Reader Reader;

/* Takes the source. With reconnect, a live source that ends or fails is tried again. */
Reader *reader_start(Source *source, bool reconnect);

/* Waits until the monotonic deadline. What the delivery points to lasts until the next call. */
void reader_take(Reader *reader, int64_t deadline_us, Delivery *delivery);

/* From any thread. All that was received is still delivered, and then DELIVERY_END. */
void reader_stop(Reader *reader);

/* From any thread: how full its ring is, from 0 to 1. */
double reader_fill(Reader *reader);

void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)
