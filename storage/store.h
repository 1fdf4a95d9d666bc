/* A store: its catalogue, its chunks and its code images.
 * Threads: one at a time for each Store; each thread may open its own. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/gap.h"

enum {
    STORE_FORMAT = 1,
    CHUNK_SIZE = 1 << 20,

    /* The stream of the source's own bytes. It has holes, as its offsets are the source's. */
    SOURCE_STREAM_ID = -1,
};

/* A point in a recording. elapsed_us never goes back, whatever the wall clock does. */
typedef struct Moment {
    uint64_t source_bytes;
    int64_t elapsed_us;
    int64_t wall_us;
} Moment;

typedef struct CaptureInfo {
    int64_t key;
    char *uuid;
    char *name;
    char *source;
    bool simulated;
    bool recording; /* some process is writing it */
    Moment first;   /* of the part still kept */
    Moment last;
    uint64_t bytes; /* that the source delivered for that part */
    uint64_t stored_bytes;
    uint64_t gaps;
    char *unreachable; /* why the part that is only in the archive is left out, or NULL */
} CaptureInfo;

typedef struct StreamInfo {
    int64_t key;
    char *buffer; /* "" for a port */
    int id;
    uint64_t begin;
    uint64_t end;
} StreamInfo;

typedef struct ChunkInfo {
    uint64_t offset;
    uint32_t size; /* 0 when there is no such chunk */
    int64_t pack;
    uint64_t position; /* of its record, in the pack */
    uint32_t length;   /* of the record and the zstd frame */
} ChunkInfo;

typedef enum MarkKind {
    MARK_GAP,
    MARK_TRIGGER,
} MarkKind;

/* It lies before the byte at its offset. */
typedef struct Mark {
    uint64_t offset;
    MarkKind kind;
    GapReason reason;
    uint64_t lost_bytes;
} Mark;

typedef struct Store Store;

/* Indexes what recorders have appended but not yet committed, if the store can be written. */
Store *store_open(const char *directory, GError **error);

/* Also rebuilds an index that is lost, or too damaged to open. */
Store *store_open_or_create(const char *directory, GError **error);

/* A mirror is an archive that is opened as a store; see storage/archive/mirror.h. */
bool store_is_mirror(const Store *store);
bool store_check_writable(const Store *store, GError **error);

const char *store_directory(const Store *store);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

void capture_info_free(CaptureInfo *capture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaptureInfo, capture_info_free)
void stream_info_free(StreamInfo *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StreamInfo, stream_info_free)

/* Of CaptureInfo, by name. It is not for a mirror. */
GPtrArray *store_captures(Store *store, GError **error);
CaptureInfo *store_find_capture(Store *store, const char *name, GError **error);

/*
 * With what retention has deleted and the archive still has, which reads then fetch. From then on
 * the Store is good only for that capture's trace and notes.
 */
CaptureInfo *store_find_whole(Store *store, const char *name, GError **error);

bool capture_name_check(const char *name, GError **error);

/* These refuse one that is being recorded. */
bool store_delete_capture(Store *store, const CaptureInfo *capture, GError **error);
bool store_rename_capture(Store *store, const CaptureInfo *capture, const char *name,
                          GError **error);

/* Of StreamInfo, by buffer and ID, without the source's own bytes. */
GPtrArray *store_streams(Store *store, const CaptureInfo *capture, GError **error);

/* Those of the source's own bytes. */
GPtrArray *store_source_streams(Store *store, const CaptureInfo *capture, GError **error);

/* Of Mark, at the source's offsets: the losses before its bytes reached the recorder. */
GArray *store_source_gaps(Store *store, const CaptureInfo *capture, GError **error);

/* Adds the gaps of the part still kept to the counts. */
bool store_count_gaps(Store *store, const CaptureInfo *capture, uint64_t counts[GAP_REASON_COUNT],
                      GError **error);

/* Of Moment: the port's triggers after that many source bytes. */
GArray *store_port_triggers(Store *store, const CaptureInfo *capture, uint64_t after_bytes,
                            GError **error);

/* The bytes that its chunks hold, which leaves out its holes. */
uint64_t store_stream_size(Store *store, const StreamInfo *stream);

/* The chunk that holds the offset, or else the first one after it. */
bool store_find_chunk(Store *store, const StreamInfo *stream, uint64_t offset, ChunkInfo *chunk,
                      GError **error);

/* Fails with ERROR_NOT_FOUND if retention has just deleted it, and may with ERROR_UNREACHABLE. */
GBytes *store_read_chunk(Store *store, const CaptureInfo *capture, const ChunkInfo *chunk,
                         GError **error);

/* Why no chunk holds an offset of the stream, as a hole or GAP_DAMAGED, and from where on. */
GapReason store_find_hole(Store *store, const StreamInfo *stream, uint64_t offset, uint64_t *begin);

typedef struct ByteRange {
    uint64_t from;
    uint64_t to;
} ByteRange;

/* Of ByteRange, in order: what retention has deleted between the parts of the stream that it kept.
 */
GArray *store_holes(Store *store, const CaptureInfo *capture, const StreamInfo *stream,
                    GError **error);

/* The stream's bytes in the packs that hold anything of that time. */
bool store_offsets_between(Store *store, const CaptureInfo *capture, const StreamInfo *stream,
                           int64_t from_us, int64_t to_us, ByteRange *offsets, GError **error);

typedef struct ArrivalMark {
    uint64_t offset;
    int64_t elapsed_us;
} ArrivalMark;

/*
 * Appends those of the chunk that holds the offset, if it can be read, and one for its end, which
 * it returns.
 */
uint64_t store_arrival_marks(Store *store, const CaptureInfo *capture, const StreamInfo *stream,
                             uint64_t offset, GArray *marks);

/* The first offset that arrived at or after that time, or else the stream's end. */
bool store_offset_at(Store *store, const CaptureInfo *capture, const StreamInfo *stream,
                     int64_t elapsed_us, uint64_t *offset, GError **error);

/* When the byte at the offset arrived, to about a tenth of a second. */
bool store_arrival(Store *store, const CaptureInfo *capture, const StreamInfo *stream,
                   uint64_t offset, Moment *moment, GError **error);

/* Appends, in order, the marks from one offset up to but not at another. */
bool store_marks(Store *store, const StreamInfo *stream, uint64_t from, uint64_t to, GArray *marks,
                 GError **error);

/* A target description, and the part of one stream that it holds for. */
typedef struct TargetSpan {
    char **texts; /* as recorded, or "{}"; then those attached later, each correcting the rest */
    uint64_t begin;
    uint64_t end;
} TargetSpan;

void target_span_clear(TargetSpan *span);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TargetSpan, target_span_clear)

bool store_target_span(Store *store, const CaptureInfo *capture, const StreamInfo *stream,
                       uint64_t offset, TargetSpan *span, GError **error);

/* Returns the hash that the image is kept under. */
char *store_put_image(Store *store, GBytes *content, GError **error);
GBytes *store_get_image(Store *store, const char *hash, GError **error);
