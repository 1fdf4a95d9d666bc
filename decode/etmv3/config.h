/* What the registers of an ETMv3 or a PTM say about its trace. The two share a register map.
 * Threads: any; it keeps no state. */
#pragma once

#include "decode/protocol.h"

/* What one atom header holds. A W is the start of a cycle. */
typedef struct Etmv3Atoms {
    uint16_t bits; /* oldest first from bit 0; a set bit is an E */
    uint8_t count;
    uint8_t first_waits : 4; /* Ws before the first atom, or all of them if there is none */
    uint8_t later_waits : 3; /* Ws before each of the others */
    uint8_t valid : 1;
} Etmv3Atoms;

typedef struct Etmv3Config {
    bool ptm;
    bool m_profile;
    uint8_t minor_version;
    uint8_t context_id_size;
    bool cycle_accurate;
    bool alternative_branches;
    bool split_thumb; /* each half of a 32-bit Thumb instruction has an atom */
    bool has_security;
    bool has_hyp;
    bool long_timestamps;
    bool gray_timestamps;
    bool data_addresses;
    bool data_values;
    bool coprocessor_transfers;
    bool data_only;
    bool return_stack;
    bool barrier_is_waypoint;
    Etmv3Atoms atoms[64]; /* by bits 6:1 of the header */
} Etmv3Config;

/* The names that --trace takes. */
extern const char *const etmv3_registers[];

/* The config comes zeroed, but for "ptm". */
bool etmv3_config_read(Etmv3Config *config, const UnitSettings *unit, GError **error);

/* Fills in the atom table from the other fields. */
void etmv3_config_tabulate(Etmv3Config *config);

static inline bool etmv3_traces_data(const Etmv3Config *config)
{
    return config->data_addresses || config->data_values || config->coprocessor_transfers;
}

static inline bool etmv3_is_atom_header(uint8_t header)
{
    return (header & 0x81) == 0x80;
}

static inline Etmv3Atoms etmv3_atoms_of(const Etmv3Config *config, uint8_t header)
{
    return config->atoms[header >> 1 & 0x3F];
}
