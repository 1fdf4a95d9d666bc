/* One table of operations per trace protocol. Only decoder.c calls those that decode.
 * Threads: any, but one at a time for each ProtocolState. */
#pragma once

#include "decode/flow/flow.h"
#include "decode/target/cores.h"

enum {
    PACKET_SIZE_LIMIT = 64,
};

typedef struct Protocol Protocol;

/* All that a decoder needs to know of its trace unit. */
typedef struct UnitSettings {
    const Protocol *protocol;
    const Core *core;      /* NULL when nothing names one */
    GHashTable *registers; /* upper-case name to GUINT_TO_POINTER(value); may be NULL */
} UnitSettings;

/* The register as given, or else as the core usually has it, or else 0. */
uint32_t unit_register(const UnitSettings *unit, const char *name);
Profile unit_profile(const UnitSettings *unit);

typedef struct ListedPacket {
    uint64_t offset;
    const uint8_t *bytes;
    size_t size;
    const char *text;
} ListedPacket;

/* It gets the event sink's context. False stops the decoder. */
typedef bool (*PacketSink)(void *context, const ListedPacket *packet);

/* What a protocol's state begins with. */
typedef struct ProtocolState {
    Flow *flow;
    Batch *batch;
    bool found_packet;
    bool reference_only;    /* take no fast path */
    PacketSink list_packet; /* NULL unless packets are listed */
} ProtocolState;

/* For the one place that every packet passes. describe is void (const PacketType *, GString *). */
#define PROTOCOL_LIST(state, offset, bytes, size, describe, packet)                       \
    do {                                                                                  \
        if (G_UNLIKELY((state)->list_packet)) {                                           \
            g_autoptr(GString) listed_text = g_string_new(NULL);                          \
            describe(packet, listed_text);                                                \
            protocol_list(state, &(ListedPacket){offset, bytes, size, listed_text->str}); \
        }                                                                                 \
    } while (0)
void protocol_list(ProtocolState *state, const ListedPacket *packet);

struct Protocol {
    const char *name;
    const char *const *registers; /* those that --trace may name */
    const char *no_sync_advice;   /* NULL if it decodes without a sync */
    bool is_software;             /* it carries what firmware writes, and no instructions */
    size_t state_size;

    /* The state comes zeroed, but for its ProtocolState. */
    bool (*open)(ProtocolState *state, const UnitSettings *unit, GError **error);
    void (*close)(ProtocolState *state);

    /* Takes whole packets and returns their size. It leaves less than PACKET_SIZE_LIMIT. */
    size_t (*decode)(ProtocolState *state, const uint8_t *bytes, size_t size, uint64_t offset);

    /*
     * The bytes break off: emits what is held back, and starts afresh. Returns whether it had
     * been following packets, as against looking for a sync.
     */
    bool (*restart)(ProtocolState *state);

    /* NULL if all that follows the ProtocolState is plain data, with nothing stale in it. */
    void (*checkpoint)(ProtocolState *state, Checkpoint *checkpoint);

    /* The first sync in the bytes, or NULL. */
    const uint8_t *(*find_sync)(const uint8_t *bytes, size_t size);

    /* Evidence that the bytes are of this protocol: above 0 for, below 0 against. */
    int64_t (*score)(const uint8_t *bytes, size_t size);

    /* Optional. As score, but it may give up once that cannot exceed the rival's. */
    int64_t (*score_against)(const uint8_t *bytes, size_t size, int64_t rival);
};

/* A rival that no score falls to, with room to subtract from. */
#define NO_RIVAL (INT64_MIN / 2)

/* For bounding a score: how often the search finds a sync in the bytes. */
int64_t protocol_count_syncs(const uint8_t *(*find_sync)(const uint8_t *bytes, size_t size),
                             const uint8_t *bytes, size_t size);

const Protocol *protocol_find(const char *name, GError **error);

/* NULL past the last. */
const Protocol *protocol_at(unsigned index);

/* The protocol that the bytes fit best, or NULL if they fit none. */
const Protocol *protocol_guess(const uint8_t *bytes, size_t size);

/* The best score that any protocol gives, or 0 if none is above that. */
int64_t protocol_score_any(const uint8_t *bytes, size_t size);
