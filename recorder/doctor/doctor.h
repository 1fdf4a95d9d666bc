/* Walks the chain from probe to image, and finds the first link that is broken.
 * Threads: one at a time for each Diagnosis and Trace. */
#pragma once

#include "analysis/trace.h"
#include "base/json.h"
#include "capture/finding.h"
#include "capture/pins/wiring.h"
#include "recorder/sample.h"

/* What the user has said of the source. */
typedef struct Patient {
    const char *source; /* its spec */
    const Target *target;
    Framing framing;
    WiringOptions wiring;
} Patient;

typedef struct Diagnosis {
    GArray *findings; /* in the chain's order, up to the first broken link */
    GString *options; /* what was found to work, ready to paste */
} Diagnosis;

void diagnosis_init(Diagnosis *diagnosis);
void diagnosis_clear(Diagnosis *diagnosis);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Diagnosis, diagnosis_clear)

/* These fail only if the examination itself cannot be made. The second starts at the IDs. */
bool doctor_examine_sample(const Patient *patient, const Sample *sample, Diagnosis *diagnosis,
                           GError **error);
bool doctor_examine_trace(Trace *trace, Diagnosis *diagnosis, GError **error);

/* NULL if no link is broken. */
const Finding *diagnosis_first_broken(const Diagnosis *diagnosis);

json_t *diagnosis_json(const Diagnosis *diagnosis);
