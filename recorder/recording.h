/* A thread that takes one source's bytes from its reader, deframes them and stores them.
 * Threads: recording_start, recording_stop and recording_finish from its owner's; the rest from
 * any. */
#pragma once

#include "capture/framing.h"
#include "capture/pins/wiring.h"
#include "capture/source.h"
#include "decode/target/target.h"
#include "recorder/doctor/doctor.h"
#include "recorder/setup/keeper.h"
#include "recorder/tap.h"
#include "recorder/triggers/watcher.h"
#include "storage/writer.h"

typedef enum Persistence {
    RECORD_ONCE,      /* ends with the first connection */
    RECORD_RECONNECT, /* waits for a source that is absent, but not for one that refuses us */
    RECORD_ALWAYS,    /* waits for that too */
} Persistence;

/* What can change while a source is recorded. */
typedef struct Policy {
    Limits limits;
    int64_t commit_interval_us; /* 0 for a second */
    Watchlist *watchlist;
} Policy;

typedef struct RecordingOptions {
    const char *store_directory; /* not copied */
    const char *name;
    const char *source;
    bool simulated;
    Policy policy;
    const Target *target;
    Framing framing;
    WiringOptions wiring; /* its strings are not copied */
    Persistence persistence;
    Keeper *keeper; /* what it reads back corrects the target; may be NULL */
    Tap tap;

    /* Called on the recording's thread, as its last act. */
    void (*ended)(void *context, bool failed);
    void *context;
} RecordingOptions;

typedef enum RecordingState {
    RECORDING_WAITING,
    RECORDING_RUNNING,
    RECORDING_PAUSED, /* for the disk */
    RECORDING_ENDED,
    RECORDING_FAILED,
    RECORDING_STOPPED, /* by the user */
} RecordingState;

typedef struct RecordingStatus {
    char *name;
    char *source;
    RecordingState state;
    char *problem; /* why it waits, pauses or failed, or NULL */
    bool stalled;  /* its thread or its disk has been stuck for a minute */
    uint64_t bytes;
    uint64_t bytes_per_second;
    uint64_t deleted_bytes;
    double ring_fill;
    int64_t commit_delay_us;
    WatcherStatus watcher;
    Limits limits;
    json_t *port; /* as port_note_of() gives it, or NULL */
} RecordingStatus;

typedef struct Recording Recording;

/* Takes the source, and copies the options. */
Recording *recording_start(Source *source, const RecordingOptions *options, GError **error);

const char *recording_name(const Recording *recording);

/* Keeps it from being freed, though not from finishing. */
Recording *recording_ref(Recording *recording);
void recording_unref(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_unref)

/* A NULL target stays as it is. The last listens in for that long. */
void recording_adjust(Recording *recording, const Policy *policy, const Target *target);
void recording_stop(Recording *recording);
RecordingStatus *recording_status(Recording *recording);
bool recording_diagnose(Recording *recording, int64_t duration_us, Diagnosis *diagnosis,
                        GError **error);

/* Waits until all that was received is stored, and drops the first reference. */
bool recording_finish(Recording *recording, GError **error);

void recording_status_free(RecordingStatus *status);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordingStatus, recording_status_free)
const char *recording_state_name(RecordingState state);

/* Why trace is not being stored as it should be, or NULL. */
const char *recording_status_alarm(const RecordingStatus *status);
