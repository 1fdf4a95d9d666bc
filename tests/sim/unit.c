#include "tests/sim/unit.h"

#include <string.h>

enum {
    ETMV4_M_FEATURES = TRCCONFIGR_PLAIN | TRCCONFIGR_BROADCAST | TRCCONFIGR_CYCLES |
                       TRCCONFIGR_TIMESTAMPS | TRCCONFIGR_RETURN_STACK,
    ETMV4_A_FEATURES = ETMV4_M_FEATURES | TRCCONFIGR_CONTEXT_ID | TRCCONFIGR_VMID,
    ETMV3_A_FEATURES = ETMCR_BROADCAST | ETMCR_CYCLES | ETMCR_CONTEXT_ID | ETMCR_TIMESTAMPS,
};

#define UNIT(name, type, protocol) \
    .core = (name), .architecture = (type), .kind = (protocol), .id = 2, .sync_period = 1024
#define ETMV4(name, type, idr0, idr1, idr2)                                                \
    UNIT(name, type, UNIT_ETMV4), .trcidr0 = (idr0), .trcidr1 = (idr1), .trcidr2 = (idr2), \
                                  .control = TRCCONFIGR_PLAIN, .cycle_threshold = 16

static const Unit units[] = {
    {ETMV4("cortex-m7", "ARMv7-M", 0x080006E1, 0x4100F401, 4), .trcidr8 = 1, .m_profile = true,
     .features = ETMV4_M_FEATURES},
    {ETMV4("cortex-m33", "ARMv8-M", 0x280006E1, 0x4100F421, 4), .m_profile = true,
     .features = ETMV4_M_FEATURES},
    {ETMV4("cortex-a53", "ARMv8-A", 0x28000EA1, 0x4100F403, 0x488), .aarch64 = true,
     .features = ETMV4_A_FEATURES},
    {ETMV4("neoverse-v1", "ARM-AA64", 0x28000EA1, 0x4100F450, 0xA0001088), .aarch64 = true,
     .pointer_authentication = true, .features = ETMV4_A_FEATURES},
    {UNIT("cortex-m3", "ARMv7-M", UNIT_ETMV3), .etmidr = 0x4114F250, .etmccer = 0x18541800,
     .m_profile = true, .features = ETMCR_BROADCAST | ETMCR_TIMESTAMPS},
    {UNIT("cortex-r5", "ARMv7-R", UNIT_ETMV3), .etmidr = 0x4104F230,
     .features =
         ETMCR_DATA | ETMCR_SUPPRESS_DATA | ETMCR_BROADCAST | ETMCR_CYCLES | ETMCR_CONTEXT_ID},
    {UNIT("cortex-a7", "ARMv7-A", UNIT_ETMV3), .etmidr = 0x410CF250, .etmccer = 0x344008F2,
     .features = ETMV3_A_FEATURES},
    {UNIT("cortex-a15", "ARMv7-A", UNIT_PTM), .etmidr = 0x411CF312, .etmccer = 0x34C01AC2,
     .features = ETMV3_A_FEATURES | ETMCR_RETURN_STACK},
};

const Unit *unit_find(const char *core, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (strcmp(units[i].core, core) == 0)
            return &units[i];
    error_usage(error,
                "core %s: it is not simulated; docs/reference/simulator.md lists those that are",
                core);
    return NULL;
}

void unit_visit_registers(const Unit *unit, RegisterVisitor visit, void *context)
{
    if (unit->kind == UNIT_ETMV4) {
        visit(context, "TRCCONFIGR", unit->control);
        visit(context, "TRCTRACEIDR", unit->id);
        visit(context, "TRCIDR0", unit->trcidr0);
        visit(context, "TRCIDR1", unit->trcidr1);
        visit(context, "TRCIDR2", unit->trcidr2);
        visit(context, "TRCIDR8", unit->trcidr8);
    } else {
        visit(context, "ETMCR", unit->control);
        visit(context, "ETMTRACEIDR", unit->id);
        visit(context, "ETMIDR", unit->etmidr);
        visit(context, "ETMCCER", unit->etmccer);
    }
}

bool unit_traces_exception_returns(const Unit *unit)
{
    return unit->kind != UNIT_ETMV3 || unit->m_profile || (unit->etmidr >> 4 & 0xF) >= 5;
}

unsigned unit_exception_number(const Unit *unit, unsigned exception)
{
    enum {
        IRQ8_VECTOR = 24,
        ETMV4_IRQ8 = 0x208
    };
    static const uint8_t etmv4_causes[] = {2, 3, 11, 12, 14, 15};
    static const uint8_t etmv3_causes[] = {10, 9, 11, 12, 14, 15};
    static const uint8_t etmv3_vectors[IRQ8_VECTOR] = {
        [1] = 17,  [2] = 10,  [3] = 19,  [4] = 13,  [5] = 21, [6] = 9,
        [11] = 11, [12] = 12, [14] = 14, [15] = 15, [16] = 8, [17] = 1,
        [18] = 2,  [19] = 3,  [20] = 4,  [21] = 5,  [22] = 6, [23] = 7,
    };

    if (!unit->m_profile)
        return (unit->kind == UNIT_ETMV4 ? etmv4_causes : etmv3_causes)[exception];
    if (unit->kind == UNIT_ETMV4)
        return exception < IRQ8_VECTOR ? exception : exception - IRQ8_VECTOR + ETMV4_IRQ8;
    return exception < IRQ8_VECTOR ? etmv3_vectors[exception] : exception;
}
