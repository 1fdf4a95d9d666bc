/* Synchronises, and resolves speculation: packets in, committed elements out. */
#include "decode/etmv4/etmv4.h"

#include "decode/etmv4/state.h"

static bool etmv4_open(ProtocolState *state, const UnitSettings *unit, GError **error)
{
    Etmv4 *etm = (Etmv4 *)state;
    if (!etmv4_config_read(&etm->config, unit, error))
        return false;
    queue_init(&etm->queue, etm->config.max_speculation);
    state->flow->returns.enabled = etm->config.return_stack;
    if (etm->config.wait_is_waypoint)
        graph_add_waypoint(&state->flow->graph, BRANCH_WAIT);
    return true;
}

static void etmv4_close(ProtocolState *state)
{
    queue_fini(&((Etmv4 *)state)->queue);
}

static void commit(Etmv4 *etm, uint32_t count)
{
    while (count) {
        const Element *element = queue_pop(&etm->queue);
        count -= element->p0;
        etmv4_execute(etm, element);
    }
}

static void discard(Etmv4 *etm)
{
    while (etm->queue.count) {
        const Element *element = queue_pop(&etm->queue);
        if (element_survives_cancel(element))
            etmv4_execute(etm, element);
    }
    etm->awaits_address = false;
    flow_reset(etm->base.flow);
}

static void lose_sync(Etmv4 *etm, uint64_t offset)
{
    if (etm->phase == ETMV4_FOLLOWING)
        batch_add_gap(etm->base.batch, offset, GAP_BAD_PACKET, 0);
    queue_clear(&etm->queue);
    discard(etm);
    etm->phase = ETMV4_SEEKING_SYNC;
}

static bool is_p0(const Etmv4 *etm, const Etmv4Packet *packet)
{
    switch (packet->kind) {
    case ETMV4_SOURCE_ADDRESS:
    case ETMV4_Q:
    case ETMV4_EXCEPTION:
    case ETMV4_FUNCTION_RETURN:
        return true;
    case ETMV4_EXCEPTION_RETURN:
        return etm->config.m_profile;
    case ETMV4_TRANSACTION:
        return packet->value == TRANSACTION_START && etm->config.transaction_start_is_p0;
    default:
        return false;
    }
}

/* An exception, or a Q with no address, forms one element with the address that follows. */
static bool complete_partial(Etmv4 *etm, const Etmv4Packet *packet)
{
    Etmv4Packet *partial = &etm->partial.packet;
    if (packet->has_context) {
        context_update(&partial->context, &packet->context);
        partial->has_context = true;
        partial->aarch64 = packet->aarch64;
    }
    if (packet->kind == ETMV4_ADDRESS) {
        partial->address = packet->address;
        queue_push(&etm->queue, etm->partial.offset, partial, true);
        etm->awaits_address = false;
    }
    return packet->kind == ETMV4_ADDRESS || packet->kind == ETMV4_CONTEXT;
}

static bool append(Etmv4 *etm, uint64_t offset, const Etmv4Packet *packet)
{
    if (etm->awaits_address && complete_partial(etm, packet))
        return true;
    if (etm->awaits_address && (packet->atoms.count || is_p0(etm, packet)))
        return false;
    if ((packet->kind == ETMV4_EXCEPTION || packet->kind == ETMV4_Q) && !packet->has_address) {
        etm->awaits_address = true;
        etm->partial = (Element){offset, true, *packet};
    } else if (packet->kind == ETMV4_ATOMS || packet->kind == ETMV4_RESOLVE) {
        for (unsigned i = 0; i < packet->atoms.count; i++) {
            Etmv4Packet atom = {.kind = ETMV4_ATOMS, .atoms = {packet->atoms.bits >> i & 1, 1}};
            queue_push(&etm->queue, offset, &atom, true);
        }
    } else {
        queue_push(&etm->queue, offset, packet, is_p0(etm, packet));
    }
    return true;
}

/* False if the packet cannot come here, which often means a wrong TRCIDR8 or TRCIDR0. */
static bool resolve(Etmv4 *etm, uint64_t offset, const Etmv4Packet *packet)
{
    ElementQueue *queue = &etm->queue;
    if (!append(etm, offset, packet) || packet->commits > queue->depth)
        return false;
    commit(etm, packet->commits);
    if (queue->depth > etm->config.max_speculation)
        commit(etm, queue->depth - etm->config.max_speculation);
    if (!queue_cancel(queue, packet->cancels) || (packet->mispredict && !queue_mispredict(queue)))
        return false;
    while (queue_is_crowded(queue))
        etmv4_execute(etm, queue_pop(queue));
    return true;
}

static void follow(Etmv4 *etm, uint64_t offset, const Etmv4Packet *packet)
{
    switch (packet->kind) {
    case ETMV4_IGNORED:
    case ETMV4_SYNC:
        break;
    case ETMV4_SHORT_SYNC:
        lose_sync(etm, offset);
        etm->phase = ETMV4_DOUBTING_SYNC;
        break;
    case ETMV4_DISCARD:
        discard(etm);
        break;
    case ETMV4_OVERFLOW:
        discard(etm);
        batch_add_gap(etm->base.batch, offset, GAP_OVERFLOW, 0);
        etm->phase = ETMV4_SEEKING_INFO;
        break;
    default:
        if (packet->kind == ETMV4_BAD || !resolve(etm, offset, packet))
            lose_sync(etm, offset);
    }
}

static void seek_info(Etmv4 *etm, uint64_t offset, const Etmv4Packet *packet)
{
    if (packet->kind == ETMV4_TRACE_INFO && packet->count <= etm->config.max_speculation) {
        /* Stand-ins for the elements in flight that we never saw. */
        for (uint32_t i = 0; i < packet->count; i++)
            queue_push(&etm->queue, offset, &(Etmv4Packet){.kind = ETMV4_IGNORED}, true);
        etm->phase = ETMV4_FOLLOWING;
        etm->base.found_packet = true;
        follow(etm, offset, packet);
    } else if (packet->kind == ETMV4_SYNC) {
        etm->phase = ETMV4_SEEKING_INFO;
    } else if (packet->kind == ETMV4_BAD || etm->phase == ETMV4_DOUBTING_SYNC) {
        etm->phase = ETMV4_SEEKING_SYNC;
    } else if (packet->kind == ETMV4_OVERFLOW) {
        batch_add_gap(etm->base.batch, offset, GAP_OVERFLOW, 0);
    }
}

static size_t etmv4_decode(ProtocolState *state, const uint8_t *bytes, size_t size, uint64_t offset)
{
    Etmv4 *etm = (Etmv4 *)state;
    size_t at = 0;
    for (;;) {
        if (etm->phase == ETMV4_SEEKING_SYNC) {
            const uint8_t *sync = etmv4_find_sync(bytes + at, size - at);
            if (!sync)
                return size - MIN(size - at, ETMV4_SYNC_SIZE - 1);
            at = sync - bytes;
        }
        if (etm->phase == ETMV4_FOLLOWING && !state->reference_only)
            at += etmv4_run_fast(etm, bytes + at, size - at, offset + at);

        Etmv4Packet packet;
        size_t length = etmv4_parse(&etm->config, &etm->history, bytes + at, size - at, &packet);
        if (!length)
            return at;
        PROTOCOL_LIST(state, offset + at, bytes + at, length, etmv4_describe_packet, &packet);
        if (etm->phase == ETMV4_FOLLOWING)
            follow(etm, offset + at, &packet);
        else
            seek_info(etm, offset + at, &packet);
        at += length;
    }
}

static bool etmv4_restart(ProtocolState *state)
{
    Etmv4 *etm = (Etmv4 *)state;
    bool was_following = etm->phase == ETMV4_FOLLOWING;
    bool speculative = false;
    while (etm->queue.count) {
        const Element *element = queue_pop(&etm->queue);
        speculative |= element->p0;
        state->batch->flags =
            speculative && !element_survives_cancel(element) ? EVENT_UNCOMMITTED : 0;
        etmv4_execute(etm, element);
    }
    state->batch->flags = 0;
    etm->awaits_address = false;
    etm->phase = ETMV4_SEEKING_SYNC;
    return was_following;
}

static const char *const registers[] = {
    "TRCCONFIGR", "TRCTRACEIDR", "TRCDEVARCH", "TRCAUTHSTATUS", "TRCIDR0", "TRCIDR1",
    "TRCIDR2",    "TRCIDR3",     "TRCIDR4",    "TRCIDR5",       "TRCIDR8", "TRCIDR9",
    "TRCIDR10",   "TRCIDR11",    "TRCIDR12",   "TRCIDR13",      NULL,
};

#define ETMV4_PROTOCOL(protocol_name)                                                   \
    {                                                                                   \
        .name = (protocol_name), .registers = registers,                                \
        .no_sync_advice = "set the sync period register TRCSYNCPR to 0xC (every 4 kB)", \
        .state_size = sizeof(Etmv4), .open = etmv4_open, .close = etmv4_close,          \
        .decode = etmv4_decode, .restart = etmv4_restart, .find_sync = etmv4_find_sync, \
        .score = etmv4_score, .score_against = etmv4_score_against,                     \
        .checkpoint = etmv4_checkpoint,                                                 \
    }

const Protocol etmv4_protocol = ETMV4_PROTOCOL("etmv4");
const Protocol ete_protocol = ETMV4_PROTOCOL("ete");
