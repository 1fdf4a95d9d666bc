/* Pin samples to bytes. What the wiring leaves open is detected, and the samples wait until then.
 * Threads: one at a time for each Pins; the sink and the judge are called on that thread. */
#pragma once

#include "capture/pins/receiver.h"

typedef struct Pins Pins;

/* The logic format is NULL for a WIRING_PORT, and must outlive the pins. */
Pins *pins_new(const Wiring *given, const LogicFormat *logic, const ByteSink *sink,
               const Judge *judge, GError **error);
void pins_free(Pins *pins);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pins, pins_free)

bool pins_feed(Pins *pins, const uint8_t *bytes, size_t size, GError **error);

/* The samples pause: decides now, if those so far show trace at all. */
bool pins_hurry(Pins *pins, GError **error);

/* The samples break off, for a gap or for good. */
bool pins_break(Pins *pins, GError **error);

/* NULL until it is known. */
const Wiring *pins_wiring(const Pins *pins);

/* Of Candidate, best first: those that fitted about as well as the one chosen, which leads. */
const GArray *pins_candidates(const Pins *pins);

/* Whether it was chosen on little evidence, or had a close rival. */
bool pins_is_unsure(const Pins *pins);

const ReceiverKind *receiver_for(WiringKind kind);

/* Of Candidate, best first. */
GArray *wiring_detect(const Wiring *given, const Samples *samples, const Judge *judge);
