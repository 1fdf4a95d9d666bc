#include "decode/protocol.h"

#include "decode/etmv3/etmv3.h"
#include "decode/etmv4/etmv4.h"
#include "decode/itm/itm.h"
#include "decode/ptm/ptm.h"
#include "decode/stm/stm.h"

static const Protocol *const protocols[] = {
    &etmv4_protocol, &ete_protocol, &itm_protocol, &etmv3_protocol, &ptm_protocol, &stm_protocol,
};

uint32_t unit_register(const UnitSettings *unit, const char *name)
{
    void *given;
    if (unit->registers && g_hash_table_lookup_extended(unit->registers, name, NULL, &given))
        return GPOINTER_TO_UINT(given);
    const Core *core = core_usual_for(unit->protocol->name, unit->core);
    for (const RegisterValue *usual = core ? core->registers : NULL; usual && usual->name; usual++)
        if (g_str_equal(usual->name, name))
            return usual->value;
    return 0;
}

Profile unit_profile(const UnitSettings *unit)
{
    const Core *core = unit->core ? unit->core : core_usual_for(unit->protocol->name, NULL);
    return core ? core->profile : PROFILE_M;
}

void protocol_list(ProtocolState *state, const ListedPacket *packet)
{
    Batch *batch = state->batch;
    batch_flush(batch); /* the events of earlier packets go first */
    batch->stopped = batch->stopped || !state->list_packet(batch->context, packet);
}

const Protocol *protocol_at(unsigned index)
{
    return index < G_N_ELEMENTS(protocols) ? protocols[index] : NULL;
}

const Protocol *protocol_find(const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(protocols); i++) {
        if (g_ascii_strcasecmp(protocols[i]->name, name) == 0)
            return protocols[i];
        g_string_append_printf(known, "%s%s", i ? ", " : "", protocols[i]->name);
    }
    error_usage(error, "protocol '%s': not known; use one of %s", name, known->str);
    return NULL;
}

int64_t protocol_count_syncs(const uint8_t *(*find_sync)(const uint8_t *bytes, size_t size),
                             const uint8_t *bytes, size_t size)
{
    int64_t count = 0;
    for (const uint8_t *at = bytes; (at = find_sync(at, bytes + size - at)); at++)
        count++;
    return count;
}

static const Protocol *best_protocol(const uint8_t *bytes, size_t size, int64_t *best_score)
{
    const Protocol *best = NULL;
    *best_score = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(protocols) && size; i++) {
        const Protocol *protocol = protocols[i];
        if (i && protocol->score == protocols[i - 1]->score)
            continue;
        int64_t score = protocol->score_against ? protocol->score_against(bytes, size, *best_score)
                                                : protocol->score(bytes, size);
        if (score > *best_score) {
            best = protocol;
            *best_score = score;
        }
    }
    return best;
}

const Protocol *protocol_guess(const uint8_t *bytes, size_t size)
{
    int64_t score;
    return best_protocol(bytes, size, &score);
}

int64_t protocol_score_any(const uint8_t *bytes, size_t size)
{
    int64_t score;
    best_protocol(bytes, size, &score);
    return score;
}
