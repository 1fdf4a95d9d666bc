/* What an ETMv4 or ETE unit's registers mean for decoding.
 * Threads: any; it keeps no state. */
#pragma once

#include "decode/protocol.h"

typedef struct Etmv4Config {
    bool ete;
    bool m_profile;
    unsigned minor_version;
    unsigned context_id_size;
    unsigned vmid_size;
    uint32_t max_speculation;
    bool has_q;
    bool has_conditional;
    bool has_data_sync;
    bool cycle_counts_commit;
    bool timestamp_markers;
    bool transaction_start_is_p0;
    bool wait_is_waypoint;
    bool return_stack;
} Etmv4Config;

bool etmv4_config_read(Etmv4Config *config, const UnitSettings *unit, GError **error);
