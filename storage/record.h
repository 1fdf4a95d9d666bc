/* A record is a JSON object in a zstd skippable frame, so that stock zstd reads a pack. The index
 * is nothing but the records, applied in order. docs/formats.md gives the format.
 * Threads: any, as far as the DiskFile allows. */
#pragma once

#include "base/json.h"
#include "storage/disk.h"
#include "storage/store.h"

typedef struct Record {
    json_t *json;
    int64_t pack;
    uint64_t position;
    uint32_t length;       /* with the zstd frame that follows a chunk's record */
    uint32_t frame_length; /* of that frame, or 0 */
} Record;

void record_clear(Record *record);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Record, record_clear)

/* An array of Record that clears its elements. */
GArray *record_array_new(void);

json_t *record_json_new(const char *type, const Moment *moment);
bool record_is(const Record *record, const char *type);
Moment record_moment(const Record *record);

/* When the byte at that offset of a chunk arrived. For other records, their moment. */
Moment record_arrival(const Record *record, uint64_t within);

/* No offset, size or time is further from 0, so that a few of them can be added safely. */
#define RECORD_NUMBER_LIMIT (INT64_C(1) << 60)

/* Whether the numbers of a record or a note are in range. A sound checksum does not show that. */
bool record_is_in_range(const json_t *json);

GBytes *record_encode(const json_t *json);

/* False if no whole, sound record is there. It does not look into a chunk's frame. */
bool record_read(DiskFile *file, int64_t pack, uint64_t position, uint64_t end, Record *record);

/* The first record that record_read() accepts at or after the position. */
bool record_search(DiskFile *file, int64_t pack, uint64_t position, uint64_t end, Record *record);

/* The record that ends there. */
bool record_read_last(DiskFile *file, int64_t pack, uint64_t end, Record *record);

/* The bytes of a chunk's record, checked against their checksum. */
GBytes *record_read_chunk(DiskFile *file, const Record *record, GError **error);

/* Adds a record to what a pack's closing table will list. */
void record_table_add(json_t *table, const Record *record);
