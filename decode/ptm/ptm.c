#include "decode/ptm/ptm.h"

#include "decode/etmv3/etmv3.h"
#include "decode/etmv3/score.h"
#include "decode/ptm/execute.h"

static bool ptm_open(ProtocolState *state, const UnitSettings *unit, GError **error)
{
    Etmv3Config *config = &((Follower *)state)->config;
    config->ptm = true;
    if (!etmv3_config_read(config, unit, error))
        return false;
    state->flow->returns.enabled = config->return_stack;
    if (config->barrier_is_waypoint)
        graph_add_waypoint(&state->flow->graph, BRANCH_MEMORY_BARRIER);
    return true;
}

static const Dialect dialect = {ptm_parse, ptm_describe_packet, ptm_run_fast, ptm_execute, NULL};

static size_t ptm_decode(ProtocolState *state, const uint8_t *bytes, size_t size, uint64_t offset)
{
    return follower_decode((Follower *)state, &dialect, bytes, size, offset);
}

static bool ptm_restart(ProtocolState *state)
{
    return follower_restart((Follower *)state, &dialect);
}

static int64_t ptm_score_against(const uint8_t *bytes, size_t size, int64_t rival)
{
    static Etmv3Scorer scorer = {
        .parse = ptm_parse,
        .mode_count = 2,
        .modes = {{.ptm = true, .alternative_branches = true},
                  {.ptm = true, .alternative_branches = true, .cycle_accurate = true}},
    };
    return etmv3_score_modes(&scorer, bytes, size, rival);
}

static int64_t ptm_score(const uint8_t *bytes, size_t size)
{
    return ptm_score_against(bytes, size, NO_RIVAL);
}

const Protocol ptm_protocol = {
    .name = "ptm",
    .registers = etmv3_registers,
    .no_sync_advice = ETMV3_NO_SYNC_ADVICE,
    .state_size = sizeof(Follower),
    .open = ptm_open,
    .decode = ptm_decode,
    .restart = ptm_restart,
    .find_sync = etmv3_find_sync,
    .score = ptm_score,
    .score_against = ptm_score_against,
};
