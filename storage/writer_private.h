/* What the parts of a writer share.
 * Threads: one at a time for each Writer. */
#pragma once

#include "storage/disk.h"
#include "storage/scribe.h"

typedef struct Arrival {
    uint32_t within;
    Moment moment;
} Arrival;

typedef struct OpenStream {
    char *buffer;
    int id;
    uint64_t offset; /* of the first pending byte */
    GByteArray *pending;
    GArray *arrivals;
} OpenStream;

struct Writer {
    Store *store;
    CaptureInfo *capture;
    DiskFile *lock;
    Scribe *scribe;
    GPtrArray *streams;
    char *target;
    int64_t target_us;
    size_t chunk_size;
    Moment now;
    Moment last_trace;
    uint64_t recorded_bytes; /* of the source, as of the last record */
    uint64_t broken_bytes;   /* likewise, as of the last crash or stop */
    int64_t clock_offset;    /* from the monotonic clock to elapsed_us */
};

/* It is added if it is new. */
OpenStream *writer_stream(Writer *writer, const char *buffer, int id);
void open_stream_free(void *pointer);

/* Where the stored bytes end, in each stream of the buffer, or of all buffers for NULL. */
json_t *writer_places(const Writer *writer, const char *buffer);

/* Takes what the job points to. */
bool writer_put(Writer *writer, Job job, GError **error);

/* Marks a gap, unless there is one at that source byte. */
bool writer_mark_break(Writer *writer, GapReason reason, GError **error);

bool writer_take_origin(Writer *writer, const json_t *origin, GError **error);
