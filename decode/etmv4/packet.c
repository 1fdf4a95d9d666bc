#include "decode/etmv4/packet.h"

#include "decode/cursor.h"

enum {
    ETE_RESET = 0,
    ETE_TRANSACTION_FAILURE = 24,
};

/* Format 6: three or more E, then an E or an N. */
#define RUN(n) \
    [0xC0 + (n)] = {(1u << ((n) + 4)) - 1, (n) + 4}, [0xE0 + (n)] = {(1u << ((n) + 3)) - 1, (n) + 4}
#define RUNS(n) \
    RUN(n), RUN((n) + 1), RUN((n) + 2), RUN((n) + 3), RUN((n) + 4), RUN((n) + 5), RUN((n) + 6)

const Atoms etmv4_atoms[256] = {
    [0xF6] = {0, 1},    [0xF7] = {1, 1},    [0xD8] = {0, 2},   [0xD9] = {1, 2}, [0xDA] = {2, 2},
    [0xDB] = {3, 2},    [0xF8] = {0, 3},    [0xF9] = {1, 3},   [0xFA] = {2, 3}, [0xFB] = {3, 3},
    [0xFC] = {4, 3},    [0xFD] = {5, 3},    [0xFE] = {6, 3},   [0xFF] = {7, 3}, [0xDC] = {0xE, 4},
    [0xDD] = {0, 4},    [0xDE] = {0xA, 4},  [0xDF] = {0x5, 4}, [0xD5] = {0, 5}, [0xD6] = {0x0A, 5},
    [0xD7] = {0x15, 5}, [0xF5] = {0x1E, 5}, RUNS(0),           RUNS(7),         RUNS(14),
};

typedef struct Parser {
    Cursor cursor;
    const Etmv4Config *config;
    Etmv4History history;
    Etmv4Packet *packet;
} Parser;

static uint32_t read_count(Parser *parser)
{
    return (uint32_t)cursor_varint(&parser->cursor, 5);
}

static uint32_t read_cycles(Parser *parser)
{
    parser->packet->has_count = true;
    return (uint32_t)cursor_varint(&parser->cursor, 3);
}

static void set_address(Parser *parser, Etmv4Address address)
{
    parser->packet->has_address = true;
    parser->packet->address = address;
    etmv4_remember(&parser->history, address);
}

static void read_short_address(Parser *parser, bool thumb)
{
    unsigned shift = thumb ? 1 : 2;
    uint64_t old = parser->history.addresses[0].value >> shift;
    set_address(parser, (Etmv4Address){cursor_update(&parser->cursor, old, 2, 8) << shift, thumb});
}

static void read_long_address(Parser *parser, bool thumb, bool wide)
{
    uint64_t value = etmv4_long_address(cursor_little_endian(&parser->cursor, wide ? 8 : 4), thumb);
    if (!wide && parser->history.aarch64)
        value = replace_low_bits(parser->history.addresses[0].value, value, 32);
    set_address(parser, (Etmv4Address){value, thumb});
}

/* The low four bits of an address or Q header choose the form. */
static bool read_address(Parser *parser, unsigned form)
{
    if (form <= 2)
        set_address(parser, parser->history.addresses[form]);
    else if (form == 0x5 || form == 0x6)
        read_short_address(parser, form == 0x6);
    else if (form == 0xA || form == 0xB)
        read_long_address(parser, form == 0xB, false);
    else if (form == 0xD || form == 0xE)
        read_long_address(parser, form == 0xE, true);
    else
        return false;
    return true;
}

static void read_context(Parser *parser)
{
    uint8_t info = cursor_byte(&parser->cursor);
    bool non_secure = info & 0x20;
    bool realm_extension = parser->config->ete && info & 0x08;
    Context context = {
        .el = info & 3,
        .security = realm_extension << 1 | non_secure,
        .known = CONTEXT_EL | CONTEXT_SECURITY,
    };
    if (info & 0x40 && parser->config->vmid_size) {
        context.vmid = cursor_little_endian(&parser->cursor, parser->config->vmid_size);
        context.known |= CONTEXT_VMID;
    }
    if (info & 0x80 && parser->config->context_id_size) {
        context.context_id = cursor_little_endian(&parser->cursor, parser->config->context_id_size);
        context.known |= CONTEXT_ID;
    }
    parser->packet->has_context = true;
    parser->packet->context = context;
    parser->packet->aarch64 = parser->history.aarch64 = info & 0x10;
}

static Etmv4Kind parse_extension(Parser *parser)
{
    uint8_t byte = cursor_byte(&parser->cursor);
    if (byte == 0x03)
        return ETMV4_DISCARD;
    if (byte == 0x05)
        return ETMV4_OVERFLOW;
    while (byte == 0 && parser->cursor.at < ETMV4_SYNC_SIZE)
        byte = cursor_byte(&parser->cursor);
    if (byte == 0x80)
        return parser->cursor.at == ETMV4_SYNC_SIZE ? ETMV4_SYNC : ETMV4_SHORT_SYNC;
    if (byte != 0)
        return ETMV4_BAD;
    if (!cursor_is_past_end(&parser->cursor))
        parser->cursor.at = 1; /* one zero more than a sync needs */
    return ETMV4_IGNORED;
}

static Etmv4Kind parse_trace_info(Parser *parser)
{
    enum {
        INFO,
        KEY,
        SPEC,
        CYCT,
        RESERVED,
        SECTIONS
    };
    uint32_t present = read_count(parser);
    uint32_t sections[SECTIONS];
    for (unsigned i = 0; i < SECTIONS; i++)
        sections[i] = present >> i & 1 ? read_count(parser) : 0;
    parser->history =
        (Etmv4History){.cycle_threshold = sections[CYCT], .aarch64 = parser->history.aarch64};
    parser->packet->count = sections[SPEC];
    return ETMV4_TRACE_INFO;
}

static Etmv4Kind parse_timestamp(Parser *parser, uint8_t header)
{
    parser->history.timestamp = cursor_update(&parser->cursor, parser->history.timestamp, 9, 8);
    parser->packet->value = parser->history.timestamp;
    if (header & 1)
        parser->packet->count = read_cycles(parser);
    return ETMV4_TIMESTAMP;
}

static Etmv4Kind parse_exception(Parser *parser)
{
    Etmv4Packet *packet = parser->packet;
    uint8_t first = cursor_byte(&parser->cursor);
    packet->value = bit_field(first, 5, 1);
    packet->after_branch = (first & 0x41) == 0x40;
    if (parser->config->ete &&
        (packet->value == ETE_RESET || packet->value == ETE_TRANSACTION_FAILURE)) {
        cursor_byte(&parser->cursor);
        set_address(parser, (Etmv4Address){0});
        if (packet->value == ETE_RESET)
            return ETMV4_EXCEPTION;
        packet->value = TRANSACTION_FAIL;
        return ETMV4_TRANSACTION;
    }
    if (first & 0x80)
        packet->value |= bit_field(cursor_byte(&parser->cursor), 4, 0) << 5;
    return ETMV4_EXCEPTION;
}

static Etmv4Kind parse_cycle_count(Parser *parser, uint8_t header)
{
    Etmv4Packet *packet = parser->packet;
    bool commits = parser->config->cycle_counts_commit;
    int64_t committed = 0;
    packet->has_count = header != 0x0F;
    if (header >= 0x10) {
        packet->count = header & 3;
        committed = bit_field(header, 3, 2) + 1;
    } else if (header >= 0x0E) {
        committed = commits ? read_count(parser) : 0;
        packet->count = packet->has_count ? read_cycles(parser) : 0;
    } else {
        uint8_t byte = cursor_byte(&parser->cursor);
        packet->count = byte & 0xF;
        committed = (byte >> 4) + (header & 1 ? (int64_t)parser->config->max_speculation - 15 : 1);
    }
    packet->count += parser->history.cycle_threshold;
    packet->commits = commits ? (uint32_t)MAX(committed, 0) : 0;
    return ETMV4_CYCLES;
}

static Etmv4Kind parse_resolution(Parser *parser, uint8_t header)
{
    static const Atoms added[] = {{0, 0}, {1, 1}, {3, 2}, {0, 1}};
    Etmv4Packet *packet = parser->packet;
    packet->mispredict = header >= 0x2F;
    if (header == 0x2D) {
        packet->commits = read_count(parser);
    } else if (header <= 0x2F) {
        packet->cancels = read_count(parser);
    } else if (header <= 0x37) {
        packet->atoms = added[header & 3];
        packet->cancels = header >= 0x34;
    } else {
        packet->atoms = added[header & 1];
        packet->cancels = bit_field(header, 2, 1) + 2;
    }
    return ETMV4_RESOLVE;
}

/* They tell which conditional non-branch instructions passed, which the flow does not need. */
static Etmv4Kind skip_conditional(Parser *parser, uint8_t header)
{
    if (!parser->config->has_conditional || header == 0x47 || header == 0x4B || header == 0x4F ||
        (header >= 0x60 && header <= 0x67))
        return ETMV4_BAD;
    if ((header >= 0x50 && header <= 0x5F) || header == 0x6D)
        cursor_byte(&parser->cursor);
    else if (header >= 0x68)
        cursor_varint(&parser->cursor, 6);
    if (header >= 0x68 && header <= 0x6B)
        cursor_varint(&parser->cursor, 6);
    return ETMV4_IGNORED;
}

static Etmv4Kind parse_q(Parser *parser, uint8_t header)
{
    unsigned form = header & 0xF;
    if (!parser->config->has_q || form == 0xD || form == 0xE)
        return ETMV4_BAD;
    if (form == 0xF)
        return ETMV4_Q;
    if (form != 0xC && !read_address(parser, form))
        return ETMV4_BAD;
    parser->packet->has_count = true;
    parser->packet->count = read_count(parser);
    return ETMV4_Q;
}

static Etmv4Kind parse_source_address(Parser *parser, uint8_t header)
{
    static const uint8_t forms[] = {0, 1, 2, 3, 0x5, 0x6, 0xA, 0xB, 0xD, 0xE};
    return parser->config->ete && read_address(parser, forms[header & 0xF]) ? ETMV4_SOURCE_ADDRESS
                                                                            : ETMV4_BAD;
}

static Etmv4Kind only_if(bool exists, Etmv4Kind kind)
{
    return exists ? kind : ETMV4_BAD;
}

static Etmv4Kind parse_packet(Parser *parser)
{
    const Etmv4Config *config = parser->config;
    Etmv4Packet *packet = parser->packet;
    uint8_t header = cursor_byte(&parser->cursor);
    switch (header) {
    case 0x00:
        return parse_extension(parser);
    case 0x01:
        return parse_trace_info(parser);
    case 0x02 ... 0x03:
        return parse_timestamp(parser, header);
    case 0x04:
        return ETMV4_TRACE_ON;
    case 0x05:
        return only_if(config->m_profile, ETMV4_FUNCTION_RETURN);
    case 0x06:
        return parse_exception(parser);
    case 0x07:
        return only_if(!config->ete, ETMV4_EXCEPTION_RETURN);
    case 0x09:
        packet->context.el = cursor_byte(&parser->cursor) & 3;
        packet->value = cursor_little_endian(&parser->cursor, 8);
        return only_if(config->ete && config->minor_version >= 3, ETMV4_INSTRUMENTATION);
    case 0x0A ... 0x0B:
        packet->value = header == 0x0A ? TRANSACTION_START : TRANSACTION_COMMIT;
        return only_if(config->ete, ETMV4_TRANSACTION);
    case 0x0C ... 0x1F:
        return parse_cycle_count(parser, header);
    case 0x20 ... 0x2C:
        return only_if(config->has_data_sync, ETMV4_IGNORED);
    case 0x2D ... 0x3F:
        return parse_resolution(parser, header);
    case 0x40 ... 0x6F:
        return skip_conditional(parser, header);
    case 0x70:
        return only_if(config->ete || config->minor_version >= 3, ETMV4_IGNORED);
    case 0x71 ... 0x7F:
        packet->value = header & 0xF;
        return ETMV4_EVENT;
    case 0x80:
        return ETMV4_IGNORED; /* the context is as it was */
    case 0x81:
        read_context(parser);
        return ETMV4_CONTEXT;
    case 0x82 ... 0x83:
    case 0x85 ... 0x86:
        read_long_address(parser, header == 0x83 || header == 0x86, header >= 0x85);
        read_context(parser);
        if (!packet->aarch64)
            parser->history.addresses[0].value = packet->address.value &= UINT32_MAX;
        return ETMV4_ADDRESS;
    case 0x88:
        return only_if(config->minor_version >= (config->ete ? 1 : 6), ETMV4_TIMESTAMP_MARKER);
    case 0x90 ... 0x9F:
        return only_if(read_address(parser, header & 0xF), ETMV4_ADDRESS);
    case 0xA0 ... 0xAF:
        return parse_q(parser, header);
    case 0xB0 ... 0xB9:
        return parse_source_address(parser, header);
    case 0xC0 ... 0xFF:
        packet->atoms = etmv4_atoms[header];
        return ETMV4_ATOMS;
    default:
        return ETMV4_BAD;
    }
}

size_t etmv4_parse(const Etmv4Config *config, Etmv4History *history, const uint8_t *bytes,
                   size_t size, Etmv4Packet *packet)
{
    Parser parser = {{.bytes = bytes, .size = size}, config, *history, packet};
    *packet = (Etmv4Packet){0};
    packet->kind = parse_packet(&parser);
    if (cursor_is_past_end(&parser.cursor))
        return 0;
    if (parser.cursor.malformed || packet->kind == ETMV4_BAD) {
        packet->kind = ETMV4_BAD;
        return 1; /* a sync may start in what looked like its payload */
    }
    *history = parser.history;
    return parser.cursor.at;
}

const uint8_t *etmv4_find_sync(const uint8_t *bytes, size_t size)
{
    static const uint8_t sync[ETMV4_SYNC_SIZE] = {[ETMV4_SYNC_SIZE - 1] = 0x80};
    return memmem(bytes, size, sync, sizeof sync);
}

int64_t etmv4_score_against(const uint8_t *bytes, size_t size, int64_t rival)
{
    /* Three in four random headers are valid, so an error must outweigh many good packets. */
    const int64_t sync_worth = 256;
    const int64_t error_cost = 24;
    const Etmv4Config plain = {.minor_version = 6, .context_id_size = 4, .vmid_size = 1};
    Etmv4History history = {0};
    Etmv4Packet packet;
    int64_t score = 0;
    bool after_sync = false;
    int64_t ceiling =
        (int64_t)size + sync_worth * protocol_count_syncs(etmv4_find_sync, bytes, size);
    for (size_t at = 0, length;
         (length = etmv4_parse(&plain, &history, bytes + at, size - at, &packet)); at += length) {
        if (score + ceiling - (int64_t)at <= rival)
            return rival;
        if (packet.kind == ETMV4_BAD || packet.kind == ETMV4_SHORT_SYNC)
            score -= error_cost;
        else if (after_sync)
            score += packet.kind == ETMV4_TRACE_INFO ? sync_worth : -error_cost;
        else if (packet.kind == ETMV4_ATOMS || packet.kind == ETMV4_ADDRESS)
            score += (int64_t)length;
        after_sync = packet.kind == ETMV4_SYNC;
    }
    return score;
}

int64_t etmv4_score(const uint8_t *bytes, size_t size)
{
    return etmv4_score_against(bytes, size, NO_RIVAL);
}
