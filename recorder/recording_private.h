/* What a recording's handle shares with its thread.
 * Threads: the recording's own; others only as the fields' comments say. */
#pragma once

#include "recorder/intake.h"
#include "recorder/recording.h"
#include "recorder/sampler.h"

/* What came while the writer was paused. */
typedef struct Drop {
    bool has_begun;
    GapReason reason;
    uint64_t size;
} Drop;

struct Recording {
    RecordingOptions options;
    Store *store;
    GThread *thread;
    Source *replayed; /* in place of a reader, or NULL */
    Intake *intake;   /* of the present connection */
    Target *intake_target;
    bool live;
    bool ever_connected;
    bool gap_is_due; /* a pause is a gap only once more bytes follow it */
    uint64_t bytes;
    uint64_t connection_bytes; /* with those that were lost */
    size_t resume_step; /* bytes are dropped in such units, so that frames and samples stay whole */
    Drop drop;
    uint64_t unwatched_bytes;
    bool earlier_bytes_wait;
    int64_t committed_us;
    Sampler sampler;
    unsigned setup_seen;
    GError *failure;
    int is_stopped;

    GMutex lock; /* other threads hold it to read the rest, and the recording's own to change it */
    Target *target;
    Writer *writer;
    Reader *reader;
    Watcher *watcher;
    RecordingStatus status;
    int64_t beat_us;
    Policy *next_policy;
    Target *next_target;
};

/* Starts the writer and the watcher. */
bool recording_open_capture(Recording *recording, GError **error);

/* The thread's function. */
void *recording_run(void *context);
