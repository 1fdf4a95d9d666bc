/* The one writer of a capture. Threads of its own compress and wait for the disk, so a failure is
 * reported by a later call. After one, only writer_finish() may follow.
 * Threads: one at a time for each Writer, but writer_health from any. */
#pragma once

#include "base/json.h"
#include "storage/retention.h"

enum {
    LEAST_SIZE_LIMIT = 256 << 10,
};

typedef struct WriterOptions {
    const char *name;
    const char *source;
    bool simulated;
    const Limits *limits; /* NULL for none, leaving the budget for pins as it is */
    bool live;            /* the source cannot wait */
    bool patient;         /* when the disk fails it, it pauses and tries again */

    /* For a new capture of a part of another: "at", "places", "target" and "target_us" as of its
     * start. */
    const json_t *origin;
} WriterOptions;

typedef struct WriterHealth {
    char *problem; /* NULL if there is none; the caller frees it */
    bool paused;
    int64_t commit_delay_us; /* from asking for a sync to having it */
    uint64_t deleted_bytes;
} WriterHealth;

typedef struct Writer Writer;

/* Creates the capture, or continues it; after a crash, with a gap. The store must outlive it. */
Writer *writer_open(Store *store, const WriterOptions *options, GError **error);

/* Without writer_finish() first, this leaves the capture as a crash would. */
void writer_free(Writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Writer, writer_free)

const CaptureInfo *writer_capture(const Writer *writer);
void writer_set_limits(Writer *writer, const Limits *limits);

/* Of the last bytes or mark. */
Moment writer_now(const Writer *writer);

/* Of the last bytes of any trace ID. All zeros until this writer has had some. */
Moment writer_last_trace(const Writer *writer);

/* For a new capture of old bytes: when it began. */
void writer_backdate(Writer *writer, int64_t wall_us);

/* Appends a record of another capture, with a chunk's bytes. Refuses one that does not fit. */
bool writer_replay(Writer *writer, const json_t *record, GBytes *bytes, GError **error);

/* The description in force, as the texts of a TargetSpan. */
char **writer_target(Writer *writer, GError **error);
bool writer_set_target(Writer *writer, const char *text, GError **error);

/* The source has delivered that many more bytes. What is added next is dated by this. */
void writer_arrive(Writer *writer, size_t size, int64_t monotonic_us, int64_t wall_us);

bool writer_append(Writer *writer, const char *buffer, int id, const uint8_t *bytes, size_t size,
                   GError **error);

/* Keeps the source's own bytes too. They are those that arrived last. */
bool writer_keep_source(Writer *writer, const char *buffer, const uint8_t *bytes, size_t size,
                        GError **error);

/* These are placed in every stream of the buffer, or of all buffers for NULL. */
bool writer_gap(Writer *writer, const char *buffer, GapReason reason, uint64_t lost_bytes,
                GError **error);
bool writer_trigger(Writer *writer, const char *buffer, GError **error);

/* For a replay, whose StreamInfos name the streams: a mark in these alone; bytes that are gone. */
bool writer_mark_streams(Writer *writer, const Mark *mark, const GPtrArray *streams,
                         GError **error);
bool writer_skip(Writer *writer, const StreamInfo *stream, uint64_t size, GError **error);

/* What comes next does not follow on what there is. Marks a gap, unless a crash has just done so.
 */
bool writer_break(Writer *writer, GError **error);

/* Starts to make all so far durable, and applies retention. Call it at every interval. */
bool writer_tick(Writer *writer, int64_t monotonic_us, GError **error);

/* Waits until all so far is durable and indexed, unless the writer is paused. */
bool writer_commit(Writer *writer, GError **error);

/* While a patient writer is paused, what is added piles up in memory: drop it, and mark a gap. */
bool writer_is_paused(Writer *writer, GapReason *reason);

/* From any thread. */
void writer_health(Writer *writer, WriterHealth *health);

/* Commits, and seals the pack. It does not wait for a disk to be mended. */
bool writer_finish(Writer *writer, GError **error);
