/* The trace units of a perf.data: one per CPU, from the metadata of the cs_etm event.
 * Threads: one at a time for each PerfUnits while it is filled, then any. */
#pragma once

#include "decode/target/target.h"
#include "recorder/perf/file.h"

enum {
    PERF_REGISTER_LIMIT = 8,
};

typedef struct PerfUnitKind PerfUnitKind;

typedef struct PerfUnit {
    const PerfUnitKind *kind;
    uint32_t cpu;
    char buffer[sizeof "cpu4294967295"];
    unsigned id;
    uint32_t sink;  /* IDs are unique only within one; 0 when unknown */
    bool announced; /* the kernel gave the ID, in place of the metadata's */
    uint32_t registers[PERF_REGISTER_LIMIT];
} PerfUnit;

typedef struct PerfUnits {
    GArray *all; /* of PerfUnit */
    uint32_t pmu_type;
    bool any_announced;
} PerfUnits;

/* Takes an AUXTRACE_INFO record. One of another kind of trace is an error. */
bool perf_units_read(PerfUnits *units, const PerfRecord *record, const char *path, GError **error);

/* Takes the payload of an AUX_OUTPUT_HW_ID record. */
void perf_units_announce(PerfUnits *units, uint32_t cpu, uint64_t hardware_id);

/* The first unit stands in for a CPU that is not known. */
const PerfUnit *perf_unit_of_cpu(const PerfUnits *units, uint32_t cpu);

/* The unit that sends an ID to the sink of another, or NULL. */
const PerfUnit *perf_unit_of_id(const PerfUnits *units, const PerfUnit *neighbour, unsigned id);

void perf_units_describe(const PerfUnits *units, Target *target);

/* Where the trace has the ID of the running thread: CONTEXT_ID, CONTEXT_VMID, or 0 for nowhere. */
unsigned perf_units_thread_field(const PerfUnits *units);
