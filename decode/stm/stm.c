#include "decode/stm/stm.h"

#include "decode/cursor.h"
#include "decode/stm/packet.h"

typedef enum Phase {
    SEEKING_SYNC,
    AWAITING_VERSION,
    FOLLOWING,
} Phase;

/* All zero while it seeks a sync. */
typedef struct Stream {
    uint64_t time; /* in the stream's own code */
    uint16_t master;
    uint16_t channel;
    uint8_t phase;
    uint8_t time_format;
    bool little_endian;
    bool in_byte; /* the low nibble of the next byte is already taken */

    /* A packet that ends in ones waits for the next: if bytes were lost, they are a sync's. */
    uint64_t held_offset;
    StmPacket held;
} Stream;

typedef struct Stm {
    ProtocolState base;
    Stream stream;
} Stm;

static bool stm_open(ProtocolState *state G_GNUC_UNUSED, const UnitSettings *unit G_GNUC_UNUSED,
                     GError **error G_GNUC_UNUSED)
{
    return true;
}

static uint64_t from_gray(uint64_t gray)
{
    for (unsigned shift = 1; shift < 64; shift *= 2)
        gray ^= gray >> shift;
    return gray;
}

static void add_time(Stm *stm, uint64_t offset, const StmPacket *packet)
{
    Stream *stream = &stm->stream;
    Batch *batch = stm->base.batch;
    if (stream->time_format == STM_TIME_DELTA) {
        batch_add(batch, EVENT_LOCAL_TIMESTAMP, offset)->local_timestamp.delta = packet->time;
        return;
    }
    stream->time = replace_low_bits(stream->time, packet->time, packet->time_bits);
    batch_add(batch, EVENT_TIMESTAMP, offset)->timestamp =
        stream->time_format == STM_TIME_GRAY ? from_gray(stream->time) : stream->time;
}

static void add_write(Stm *stm, uint64_t offset, const StmPacket *packet)
{
    Event *event = batch_add(
        stm->base.batch, packet->kind == STM_DATA ? EVENT_STIMULUS : EVENT_CHANNEL_FLAG, offset);
    event->stimulus.value = packet->value;
    event->stimulus.size = (packet->value_bits + 7) / 8;
    event->stimulus.port = stm->stream.channel;
    event->stimulus.master = stm->stream.master;
    event->stimulus.traits = STIMULUS_MASTER | (packet->marked ? STIMULUS_MARKED : 0) |
                             (packet->value_bits == 4 ? STIMULUS_NIBBLE : 0);
}

static void apply(Stm *stm, uint64_t offset, const StmPacket *packet)
{
    Stream *stream = &stm->stream;
    Batch *batch = stm->base.batch;
    switch (packet->kind) {
    case STM_MASTER:
        stream->master = replace_low_bits(stream->master, packet->value, packet->value_bits);
        stream->channel = 0;
        break;
    case STM_CHANNEL:
        stream->channel = replace_low_bits(stream->channel, packet->value, packet->value_bits);
        break;
    case STM_DATA:
    case STM_FLAG:
        add_write(stm, offset, packet);
        break;
    case STM_TRIGGER:
        batch_add(batch, EVENT_TRIGGER, offset)->trigger_events = packet->value;
        break;
    case STM_FREQUENCY:
        batch_add(batch, EVENT_FREQUENCY, offset)->frequency = packet->value;
        break;
    case STM_GLOBAL_ERROR:
        stream->master = 0;
        G_GNUC_FALLTHROUGH;
    case STM_MASTER_ERROR:
        stream->channel = 0;
        G_GNUC_FALLTHROUGH;
    case STM_CHANNEL_ERROR:
        batch_add_gap(batch, offset, GAP_OVERFLOW, 0);
        break;
    default:
        break;
    }
    if (packet->timed)
        add_time(stm, offset, packet);
}

static void hold(Stream *stream, uint64_t offset, const StmPacket *packet)
{
    stream->held_offset = offset;
    stream->held = *packet;
}

static void release(Stm *stm)
{
    Stream *stream = &stm->stream;
    if (stream->held.length)
        apply(stm, stream->held_offset, &stream->held);
    hold(stream, 0, &(StmPacket){0});
}

static void lose_sync(Stm *stm, uint64_t offset)
{
    batch_add_gap(stm->base.batch, offset, GAP_BAD_PACKET, 0);
    stm->stream = (Stream){0};
}

static bool can_come(const Stream *stream, const StmPacket *packet)
{
    if (packet->kind == STM_BAD || packet->kind == STM_SHORT_SYNC)
        return false;
    if (stream->phase == FOLLOWING)
        return stream->time_format != STM_TIME_DELTA || packet->time <= UINT32_MAX;
    return packet->kind == STM_SYNC || packet->kind == STM_VERSION ||
           (packet->kind == STM_NULL && !packet->timed);
}

/* Every parsed packet passes through here. */
static void take(Stm *stm, uint64_t offset, const StmPacket *packet)
{
    Stream *stream = &stm->stream;
    if (packet->kind == STM_SHORT_SYNC &&
        stream->held.final_ones + packet->value >= STM_SYNC_ONES) {
        lose_sync(stm, stream->held_offset);
        stream->phase = AWAITING_VERSION;
        return;
    }
    release(stm);
    if (!can_come(stream, packet)) {
        lose_sync(stm, offset);
    } else if (packet->kind == STM_SYNC) {
        stream->phase = AWAITING_VERSION;
    } else if (packet->kind == STM_VERSION) {
        *stream = (Stream){.time = stream->time,
                           .phase = FOLLOWING,
                           .time_format = packet->value,
                           .little_endian = packet->little_endian};
        stm->base.found_packet = true;
    } else if (packet->final_ones) {
        hold(stream, offset, packet);
    } else {
        apply(stm, offset, packet);
    }
}

static size_t stm_decode(ProtocolState *state, const uint8_t *bytes, size_t size, uint64_t offset)
{
    Stm *stm = (Stm *)state;
    Stream *stream = &stm->stream;
    size_t at = stream->in_byte;
    StmPacket packet;
    while ((stream->phase != SEEKING_SYNC || stm_seek_sync(bytes, size, &at)) &&
           stm_parse(bytes, size, at, stream->little_endian, &packet)) {
        PROTOCOL_LIST(state, offset + at / 2, bytes + at / 2, (at % 2 + packet.length + 1) / 2,
                      stm_describe_packet, &packet);
        take(stm, offset + at / 2, &packet);
        at += packet.length;
    }
    stream->in_byte = at % 2;
    return at / 2;
}

static bool stm_restart(ProtocolState *state)
{
    Stm *stm = (Stm *)state;
    bool was_following = stm->stream.phase == FOLLOWING;
    release(stm);
    stm->stream = (Stream){0};
    return was_following;
}

static const char *const registers[] = {"STMTCSR", NULL};

const Protocol stm_protocol = {
    .name = "stm",
    .registers = registers,
    .no_sync_advice = "set STMSYNCR to 0x400 (every 1 kB) and bit 1 of STMTCSR",
    .is_software = true,
    .state_size = sizeof(Stm),
    .open = stm_open,
    .decode = stm_decode,
    .restart = stm_restart,
    .find_sync = stm_find_sync,
    .score = stm_score,
};
