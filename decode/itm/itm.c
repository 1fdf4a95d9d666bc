#include "decode/itm/itm.h"

#include "decode/cursor.h"
#include "decode/itm/packet.h"

enum {
    PORTS_PER_PAGE = 32,
    LONGEST_PAYLOAD = 4,
    LONGEST_SYNC_SPACING = 8192, /* rarer ones, as at each reset, are not worth waiting for */

    /* Many targets send no sync, so after an error this many valid packets in a row stand in. */
    PROBATION_PACKETS = 24,
};

typedef struct HeldPacket {
    uint64_t offset;
    ItmPacket packet;
} HeldPacket;

typedef struct Itm {
    ProtocolState base;
    bool synced;            /* at any time so far */
    uint8_t zeros;          /* at the end of the bytes so far, payload included */
    uint8_t bare_zeros;     /* those of them that are no packet's payload */
    uint8_t doubtful_bytes; /* so many more may be the payload of a header that was lost */
    uint8_t page;
    bool awaits_global_high;
    uint64_t global_time;

    /* Where syncs come regularly, the next is a surer place to go on from than any probation. */
    uint64_t last_sync;
    uint64_t sync_spacing;
    uint64_t sync_overdue; /* after an error: packets before this offset are skipped */

    /* Off probation, only a packet that ends in a zero is held: that may be a sync's. */
    bool on_probation;
    unsigned held_count;
    HeldPacket held[PROBATION_PACKETS];

    /* One watchpoint hit is up to three packets: PC, address, value. */
    uint64_t transfer_offset;
    DataTransfer transfer;
} Itm;

static void set_flags(const Itm *itm)
{
    itm->base.batch->flags = itm->synced ? 0 : EVENT_UNSYNCED;
}

static bool itm_open(ProtocolState *state, const UnitSettings *unit G_GNUC_UNUSED,
                     GError **error G_GNUC_UNUSED)
{
    Itm *itm = (Itm *)state;
    itm->doubtful_bytes = LONGEST_PAYLOAD;
    set_flags(itm);
    return true;
}

static void end_transfer(Itm *itm)
{
    if (!itm->transfer.known)
        return;
    batch_add(itm->base.batch, EVENT_DATA, itm->transfer_offset)->data = itm->transfer;
    memset(&itm->transfer, 0, sizeof itm->transfer);
    itm->transfer_offset = 0;
}

static void add_to_transfer(Itm *itm, uint64_t offset, const ItmPacket *packet)
{
    DataTransfer *transfer = &itm->transfer;
    if (transfer->comparator != packet->source || packet->kind == ITM_DATA_PC ||
        (packet->kind == ITM_DATA_ADDRESS && transfer->known & DATA_ADDRESS))
        end_transfer(itm);
    if (!transfer->known) {
        transfer->known = DATA_COMPARATOR;
        transfer->comparator = packet->source;
        itm->transfer_offset = offset;
    }
    if (packet->kind == ITM_DATA_VALUE) {
        transfer->value = packet->value;
        transfer->size = packet->size;
        transfer->known |= DATA_VALUE | (packet->write ? DATA_WRITE : DATA_READ);
        end_transfer(itm);
    } else if (packet->kind == ITM_DATA_ADDRESS) {
        transfer->address = packet->value;
        transfer->address_bits = 8 * packet->size;
        transfer->known |= DATA_ADDRESS;
    } else if (packet->size == 4) {
        /* Armv8-M's shorter forms only say that the comparator matched, or lean on its value. */
        transfer->pc = packet->value;
        transfer->known |= DATA_PC;
    }
}

static void update_global_time(Itm *itm, uint64_t offset, const ItmPacket *packet)
{
    if (packet->kind == ITM_GLOBAL_LOW) {
        itm->global_time = replace_low_bits(itm->global_time, packet->value,
                                            MIN(7 * packet->size, ITM_GLOBAL_LOW_BITS));
        itm->awaits_global_high |= (packet->value & ITM_HIGH_BITS_FOLLOW) != 0;
    } else {
        itm->global_time = replace_low_bits(packet->value << ITM_GLOBAL_LOW_BITS, itm->global_time,
                                            ITM_GLOBAL_LOW_BITS);
        itm->awaits_global_high = false;
    }
    if (!itm->awaits_global_high)
        batch_add(itm->base.batch, EVENT_TIMESTAMP, offset)->timestamp = itm->global_time;
}

static void apply(Itm *itm, uint64_t offset, const ItmPacket *packet)
{
    Batch *batch = itm->base.batch;
    Event *event;
    itm->base.found_packet = true;
    if (packet->kind < ITM_DATA_PC)
        end_transfer(itm);
    switch (packet->kind) {
    case ITM_OVERFLOW:
        batch_add_gap(batch, offset, GAP_OVERFLOW, 0);
        break;
    case ITM_LOCAL_TIMESTAMP:
        event = batch_add(batch, EVENT_LOCAL_TIMESTAMP, offset);
        event->local_timestamp.delta = packet->value;
        event->local_timestamp.delays = packet->source;
        break;
    case ITM_GLOBAL_LOW:
    case ITM_GLOBAL_HIGH:
        update_global_time(itm, offset, packet);
        break;
    case ITM_PAGE:
        itm->page = packet->value;
        break;
    case ITM_STIMULUS:
        event = batch_add(batch, EVENT_STIMULUS, offset);
        event->stimulus.port = itm->page * PORTS_PER_PAGE + packet->source;
        event->stimulus.size = packet->size;
        event->stimulus.value = packet->value;
        break;
    case ITM_COUNTER:
    case ITM_PMU_OVERFLOW:
        event = batch_add(batch, EVENT_COUNTER, offset);
        event->counter.wrapped = packet->value;
        event->counter.pmu = packet->kind == ITM_PMU_OVERFLOW;
        break;
    case ITM_EXCEPTION:
        event = batch_add(batch, EVENT_EXCEPTION_TRACE, offset);
        event->exception_trace.number = bit_field(packet->value, 8, 0);
        event->exception_trace.action = bit_field(packet->value, 13, 12);
        break;
    case ITM_PC_SAMPLE:
        event = batch_add(batch, EVENT_PC_SAMPLE, offset);
        event->pc_sample = packet->value;
        event->flags |= packet->size == 1 ? EVENT_NO_ADDRESS : 0;
        break;
    default:
        add_to_transfer(itm, offset, packet);
    }
}

static void drop_held(Itm *itm)
{
    memset(itm->held, 0, itm->held_count * sizeof *itm->held);
    itm->held_count = 0;
}

static void release_held(Itm *itm)
{
    for (unsigned i = 0; i < itm->held_count; i++)
        apply(itm, itm->held[i].offset, &itm->held[i].packet);
    drop_held(itm);
    itm->on_probation = false;
}

static void lose_step(Itm *itm, uint64_t offset)
{
    if (!itm->on_probation) {
        release_held(itm);
        end_transfer(itm);
        batch_add_gap(itm->base.batch, offset, GAP_BAD_PACKET, 0);
        itm->sync_overdue = offset + 2 * itm->sync_spacing;
    }
    drop_held(itm);
    itm->on_probation = true;
    itm->page = 0;
}

static void synchronise(Itm *itm, uint64_t sync_offset)
{
    if (!itm->on_probation && itm->bare_zeros < ITM_SYNC_ZEROS) {
        /* The last packet was cut short, and took zeros of the sync for its payload. */
        uint64_t offset = itm->held[0].offset;
        drop_held(itm);
        lose_step(itm, offset);
    }
    if (itm->on_probation)
        drop_held(itm); /* too short a run to trust */
    release_held(itm);
    end_transfer(itm);
    itm->page = 0;
    itm->doubtful_bytes = 0;
    itm->sync_spacing = itm->synced && sync_offset - itm->last_sync <= LONGEST_SYNC_SPACING
                            ? sync_offset - itm->last_sync
                            : 0;
    itm->last_sync = sync_offset;
    itm->sync_overdue = 0;
    itm->synced = itm->base.found_packet = true;
    set_flags(itm);
}

static void admit(Itm *itm, uint64_t offset, const ItmPacket *packet, bool ends_in_zero)
{
    if (!itm->on_probation)
        release_held(itm);
    if (!itm->on_probation && !ends_in_zero) {
        apply(itm, offset, packet);
        return;
    }
    if (itm->held_count == PROBATION_PACKETS - 1)
        release_held(itm);
    itm->held[itm->held_count++] = (HeldPacket){offset, *packet};
}

/* Every parsed packet passes through here. */
static void take(Itm *itm, uint64_t offset, const ItmPacket *packet, const uint8_t *bytes,
                 size_t length)
{
    bool doubtful = itm->doubtful_bytes;
    itm->doubtful_bytes -= MIN(itm->doubtful_bytes, length);
    if (packet->kind == ITM_SYNC_END && itm->zeros == ITM_SYNC_ZEROS) {
        synchronise(itm, offset);
    } else if (packet->kind == ITM_BAD || packet->kind == ITM_SYNC_END) {
        lose_step(itm, offset);
        itm->doubtful_bytes = LONGEST_PAYLOAD;
    } else if (packet->kind != ITM_ZERO && itm->bare_zeros) {
        lose_step(itm, offset - itm->bare_zeros);
        itm->doubtful_bytes = LONGEST_PAYLOAD - MIN(LONGEST_PAYLOAD, length);
    } else if (packet->kind != ITM_ZERO && offset >= itm->sync_overdue &&
               !(doubtful && (itm->on_probation || packet->kind == ITM_PAGE))) {
        /* Letters such as 'h' pass for a page, which would misname every port from here on. */
        admit(itm, offset, packet, !bytes[length - 1]);
    }
    itm->bare_zeros = packet->kind == ITM_ZERO ? MIN(itm->bare_zeros + 1, ITM_SYNC_ZEROS) : 0;
    for (size_t i = 0; i < length; i++)
        itm->zeros = bytes[i] ? 0 : MIN(itm->zeros + 1, ITM_SYNC_ZEROS);
}

static size_t itm_decode(ProtocolState *state, const uint8_t *bytes, size_t size, uint64_t offset)
{
    Itm *itm = (Itm *)state;
    ItmPacket packet;
    size_t at = 0;
    set_flags(itm);
    for (size_t length; (length = itm_parse(bytes + at, size - at, &packet)); at += length) {
        PROTOCOL_LIST(state, offset + at, bytes + at, length, itm_describe_packet, &packet);
        take(itm, offset + at, &packet, bytes + at, length);
    }
    return at;
}

static bool itm_restart(ProtocolState *state)
{
    Itm *itm = (Itm *)state;
    bool was_following = !itm->on_probation || itm->held_count;
    set_flags(itm);
    release_held(itm);
    end_transfer(itm);
    itm->zeros = itm->bare_zeros = 0;
    itm->doubtful_bytes = LONGEST_PAYLOAD;
    return was_following;
}

static const char *const registers[] = {"ITMTCR", "ITM_TCR", NULL};

const Protocol itm_protocol = {
    .name = "itm",
    .registers = registers,
    .is_software = true,
    .state_size = sizeof(Itm),
    .open = itm_open,
    .decode = itm_decode,
    .restart = itm_restart,
    .find_sync = itm_find_sync,
    .score = itm_score,
};
