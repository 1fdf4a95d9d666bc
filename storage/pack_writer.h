/* Appends records to a capture's packs. They stay in memory until they are durable, so a write or a
 * sync that failed can simply be called again.
 * Threads: one at a time for each PackWriter; the scribe's. */
#pragma once

#include "storage/record.h"
#include "storage/store_private.h"

typedef struct PackWriter {
    Store *store;
    const char *uuid;
    json_t *head;   /* all that is in force, which the next pack will begin with */
    Moment last;    /* of the last record */
    int64_t number; /* of the open pack, or else of the last one */
    bool is_open;
    bool is_sealed; /* and so closed by the next sync */
    int64_t began_us;
    DiskFile *file;
    uint64_t size;
    uint64_t synced_size;
    GPtrArray *unsynced; /* of GBytes */
    unsigned written_count;
    uint64_t written_size;
    json_t *table;
} PackWriter;

/* Takes the head. The capture's last pack has that number, and its last record that moment. */
void pack_writer_init(PackWriter *packs, Store *store, const char *uuid, json_t *head,
                      int64_t number, const Moment *last);
void pack_writer_clear(PackWriter *packs);

/* Takes up the last pack, which a crash left unsealed, and cuts it at that size. */
bool pack_writer_reopen(PackWriter *packs, uint64_t size, GError **error);

/* Takes the JSON, and begins a pack if none is open. The frame is a chunk's, or NULL. */
void pack_writer_append(PackWriter *packs, json_t *json, GBytes *frame);

/* With "closed", it records that the writer stopped in good order. */
void pack_writer_seal(PackWriter *packs, bool closed);

bool pack_writer_write(PackWriter *packs, GError **error);
bool pack_writer_sync(PackWriter *packs, GError **error);
