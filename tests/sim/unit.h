/* A core and its trace unit: what is built in, how it is programmed, and what is to go wrong. */
#pragma once

#include "tests/sim/execution.h"

enum {
    TRCCONFIGR_PLAIN = 1,
    TRCCONFIGR_BROADCAST = 1 << 3,
    TRCCONFIGR_CYCLES = 1 << 4,
    TRCCONFIGR_CONTEXT_ID = 1 << 6,
    TRCCONFIGR_VMID = 1 << 7,
    TRCCONFIGR_TIMESTAMPS = 1 << 11,
    TRCCONFIGR_RETURN_STACK = 1 << 12,
    TRCIDR0_COMMOPT = 1 << 29,

    ETMCR_DATA_VALUES = 1 << 2,
    ETMCR_DATA_ADDRESSES = 1 << 3,
    ETMCR_DATA = ETMCR_DATA_VALUES | ETMCR_DATA_ADDRESSES,
    ETMCR_BROADCAST = 1 << 8,
    ETMCR_CYCLES = 1 << 12,
    ETMCR_CONTEXT_ID = 3 << 14, /* all four bytes */
    ETMCR_SUPPRESS_DATA = 1 << 18,
    ETMCR_TIMESTAMPS = 1 << 28,
    ETMCR_RETURN_STACK = 1 << 29,
};

typedef enum UnitKind {
    UNIT_ETMV3,
    UNIT_PTM,
    UNIT_ETMV4,
} UnitKind;

/* How cycle-accurate ETMv3 traces a long wait. */
typedef enum WaitStyle {
    WAIT_ANY, /* a new choice each time */
    WAIT_ATOMS,
    WAIT_COUNT_IN_SYNC,
    WAIT_COUNT_LATER,
} WaitStyle;

typedef struct Unit {
    const char *core;
    const char *architecture; /* as OpenCSD spells it, since it knows few cores by name */
    UnitKind kind;
    bool m_profile;
    bool aarch64;
    bool pointer_authentication;
    uint8_t id;
    uint32_t trcidr0, trcidr1, trcidr2, trcidr8;
    uint32_t etmidr, etmccer;
    uint32_t features; /* the bits of the control register that are simulated */

    uint32_t control;    /* TRCCONFIGR or ETMCR */
    int sync_period;     /* in bytes */
    int cycle_threshold; /* of ETMv4 */
    WaitStyle wait_style;
    uint64_t epoch; /* the timestamp of cycle 0 */

    int seed;
    int overflows;
    gboolean misspeculate; /* trace some things that then turn out not to happen */

    /* Keeps to what libopencsd 1.3.3 can follow; docs/reference/simulator.md lists its faults. */
    gboolean avoid_opencsd_faults;
} Unit;

/* With plain tracing and no mishaps, or NULL. */
const Unit *unit_find(const char *core, GError **error);

/* Calls back with the name and value of each register that a decoder needs. */
typedef void (*RegisterVisitor)(void *context, const char *name, uint32_t value);
void unit_visit_registers(const Unit *unit, RegisterVisitor visit, void *context);

/* Whether one of two bits is set: that of TRCCONFIGR or that of ETMCR, as the unit has. */
static inline bool unit_enables(const Unit *unit, uint32_t trcconfigr, uint32_t etmcr)
{
    return unit->control & (unit->kind == UNIT_ETMV4 ? trcconfigr : etmcr);
}

bool unit_traces_exception_returns(const Unit *unit);

/* The number that the protocol gives a vector or a Cause. */
unsigned unit_exception_number(const Unit *unit, unsigned exception);
