#include "decode/target/unit_types.h"

#include <glib.h>

#define ETMV3_REGISTERS "ETMCR", "ETMIDR", "ETMCCER"
#define ETMV4_REGISTERS                                                                          \
    "TRCCONFIGR", "TRCIDR0", "TRCIDR1", "TRCIDR2", "TRCIDR8", "TRCIDR9", "TRCIDR10", "TRCIDR11", \
        "TRCIDR12", "TRCIDR13"

static const UnitType types[] = {
    {"etmv3", "ETM3.5", {"ETM3", "ETMv3"}, "ETMTRACEIDR", 0, {ETMV3_REGISTERS}},
    {"ptm", "PTM1.1", {"PTM", "PFT"}, "ETMTRACEIDR", 0, {ETMV3_REGISTERS}},
    {"etmv4", "ETM4", {"ETM4", "ETMv4"}, "TRCTRACEIDR", 0, {ETMV4_REGISTERS}},
    {"ete", "ETE", {"ETE"}, "TRCTRACEIDR", 0, {ETMV4_REGISTERS, "TRCDEVARCH"}},
    {"itm", "ITM", {"ITM"}, "ITMTCR", 16, {NULL}},
    {"stm", "STM", {"STM"}, "STMTCSR", 16, {NULL}},
};

const UnitType *unit_type_named(const char *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        for (const char *const *prefix = types[i].prefixes; *prefix; prefix++)
            if (g_ascii_strncasecmp(type, *prefix, strlen(*prefix)) == 0)
                return &types[i];
    return NULL;
}

const UnitType *unit_type_of(const char *protocol)
{
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_equal(types[i].protocol, protocol))
            return &types[i];
    return NULL;
}
