/* Joins the parts: packets go into the backlog, and from there, once settled, to the flow. */
#include "decode/etmv3/etmv3.h"

#include "decode/etmv3/score.h"
#include "decode/etmv3/state.h"

static bool etmv3_open(ProtocolState *state, const UnitSettings *unit, GError **error)
{
    Etmv3Config *config = &((Follower *)state)->config;
    if (!etmv3_config_read(config, unit, error))
        return false;
    if (config->cycle_accurate)
        graph_use_single_instructions(&state->flow->graph);
    etmv3_prepare_fast((Etmv3 *)state);
    return true;
}

static void take(Follower *follower, uint64_t offset, const Etmv3Packet *packet)
{
    Etmv3 *etm = (Etmv3 *)follower;
    backlog_add(&etm->backlog, &follower->config, offset, packet);
    etmv3_execute_settled(etm);
}

static const Dialect dialect = {etmv3_parse, etmv3_describe_packet, etmv3_run_fast, take,
                                etmv3_drain};

static size_t etmv3_decode(ProtocolState *state, const uint8_t *bytes, size_t size, uint64_t offset)
{
    return follower_decode((Follower *)state, &dialect, bytes, size, offset);
}

static bool etmv3_restart(ProtocolState *state)
{
    return follower_restart((Follower *)state, &dialect);
}

static int64_t etmv3_score_against(const uint8_t *bytes, size_t size, int64_t rival)
{
    /* Every P-header that is valid without cycle accuracy is valid with it. */
    static Etmv3Scorer scorer = {
        .parse = etmv3_parse,
        .mode_count = 3,
        .modes = {{.cycle_accurate = true, .alternative_branches = true},
                  {.cycle_accurate = true},
                  {.cycle_accurate = true, .data_addresses = true}},
    };
    return etmv3_score_modes(&scorer, bytes, size, rival);
}

static int64_t etmv3_score(const uint8_t *bytes, size_t size)
{
    return etmv3_score_against(bytes, size, NO_RIVAL);
}

const Protocol etmv3_protocol = {
    .name = "etmv3",
    .registers = etmv3_registers,
    .no_sync_advice = ETMV3_NO_SYNC_ADVICE,
    .state_size = sizeof(Etmv3),
    .open = etmv3_open,
    .decode = etmv3_decode,
    .restart = etmv3_restart,
    .find_sync = etmv3_find_sync,
    .score = etmv3_score,
    .score_against = etmv3_score_against,
};
