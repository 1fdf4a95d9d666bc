/* Cuts the trace of a perf.data into fragments. AUXTRACE records hold the bytes of a ring buffer,
 * and the kernel's AUX records say which of them belong together, and what was lost.
 * Threads: one at a time for each Lanes. */
#pragma once

#include "recorder/perf/lanes.h"

/* What a first reading of the file has shown. */
typedef struct AuxLayout {
    uint64_t sample_type; /* of the cs_etm event */
    bool per_thread;      /* else there is a ring per CPU */
    bool unframed;        /* of bytes that no AUX record describes */
    bool broken;          /* the records end early */
} AuxLayout;

bool fragments_read(const PerfFile *file, const AuxLayout *layout, Lanes *lanes, GError **error);
