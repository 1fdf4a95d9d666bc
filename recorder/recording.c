#include "recorder/recording_private.h"
#include "recorder/replay.h"

enum {
    STALL_US = 60 * G_USEC_PER_SEC,
};

static Policy policy_copy(const Policy *policy)
{
    Policy copy = *policy;
    watchlist_ref(copy.watchlist);
    copy.commit_interval_us =
        policy->commit_interval_us ? policy->commit_interval_us : G_USEC_PER_SEC;
    return copy;
}

static void policy_free(Policy *policy)
{
    watchlist_unref(policy->watchlist);
    g_free(policy);
}

static void status_clear(RecordingStatus *status)
{
    g_free(status->name);
    g_free(status->source);
    g_free(status->problem);
    json_decref(status->port);
}

static void recording_clear(void *pointer)
{
    Recording *recording = pointer;
    g_clear_pointer(&recording->store, store_close);
    source_free(recording->replayed);
    g_clear_pointer(&recording->intake_target, target_free);
    g_clear_pointer(&recording->next_target, target_free);
    g_clear_pointer(&recording->next_policy, policy_free);
    watchlist_unref(recording->options.policy.watchlist);
    target_free(recording->target);
    status_clear(&recording->status);
    sampler_clear(&recording->sampler);
    g_mutex_clear(&recording->lock);
}

const char *recording_name(const Recording *recording)
{
    return recording->status.name;
}

Recording *recording_ref(Recording *recording)
{
    return g_atomic_rc_box_acquire(recording);
}

void recording_unref(Recording *recording)
{
    g_atomic_rc_box_release_full(recording, recording_clear);
}

/* A new capture is made only once its source answers. One that exists is locked at once. */
static bool prepare(Recording *recording, Replay *replay, const char *store_directory,
                    GError **error)
{
    if (!capture_name_check(recording->status.name, error))
        return false;
    recording->store = store_open_or_create(store_directory, error);
    if (!recording->store)
        return false;
    g_autoptr(CaptureInfo) capture =
        store_find_capture(recording->store, recording->status.name, NULL);
    const CaptureInfo *original = replay ? replay_open(replay, capture, error) : NULL;
    if (replay && !original)
        return false;
    recording->options.simulated |= original && original->simulated;
    return !capture || recording_open_capture(recording, error);
}

Recording *recording_start(Source *source, const RecordingOptions *options, GError **error)
{
    Recording *recording = g_atomic_rc_box_new0(Recording);
    g_mutex_init(&recording->lock);
    sampler_init(&recording->sampler);
    recording->options = *options;
    recording->options.name = recording->status.name = g_strdup(options->name);
    recording->options.source = recording->status.source = g_utf8_make_valid(options->source, -1);
    recording->options.policy = policy_copy(&options->policy);
    recording->beat_us = recording->committed_us = g_get_monotonic_time();
    recording->options.target = recording->target = target_copy(options->target);
    recording->live = source_is_live(source);
    if (!recording->live)
        recording->options.persistence = RECORD_ONCE;
    if (!prepare(recording, source_as_replay(source), options->store_directory, error)) {
        source_free(source);
        recording_unref(recording);
        return NULL;
    }
    if (source_as_replay(source))
        recording->replayed = source;
    else
        recording->reader = reader_start(source, recording->options.persistence != RECORD_ONCE);
    recording->thread = g_thread_new("recording", recording_run, recording);
    return recording;
}

void recording_adjust(Recording *recording, const Policy *policy, const Target *target)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->lock);
    Policy copy = policy_copy(policy);
    g_clear_pointer(&recording->next_policy, policy_free);
    recording->next_policy = g_memdup2(&copy, sizeof copy);
    if (target) {
        g_clear_pointer(&recording->next_target, target_free);
        recording->next_target = target_copy(target);
    }
}

void recording_stop(Recording *recording)
{
    g_atomic_int_set(&recording->is_stopped, true);
    if (recording->reader)
        reader_stop(recording->reader);
}

bool recording_finish(Recording *recording, GError **error)
{
    g_thread_join(recording->thread);
    g_mutex_lock(&recording->lock);
    Reader *reader = g_steal_pointer(&recording->reader);
    g_mutex_unlock(&recording->lock);
    reader_free(reader);
    GError *failure = recording->failure;
    recording_unref(recording);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

RecordingStatus *recording_status(Recording *recording)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->lock);
    RecordingStatus *status = g_memdup2(&recording->status, sizeof *status);
    WriterHealth health = {0};
    if (recording->writer) {
        writer_health(recording->writer, &health);
        status->watcher = watcher_status(recording->watcher);
    }
    status->name = g_strdup(status->name);
    status->source = g_strdup(status->source);
    status->port = json_deep_copy(status->port);
    status->problem = health.problem ? health.problem : g_strdup(status->problem);
    status->state = health.paused ? RECORDING_PAUSED : status->state;
    status->ring_fill = recording->reader ? reader_fill(recording->reader) : 0;
    status->commit_delay_us = health.commit_delay_us;
    status->deleted_bytes = health.deleted_bytes;
    status->stalled =
        status->state <= RECORDING_RUNNING && recording->live &&
        MAX(g_get_monotonic_time() - recording->beat_us, health.commit_delay_us) > STALL_US;
    return status;
}

const char *recording_status_alarm(const RecordingStatus *status)
{
    return status->stalled ? "recording: stuck for a minute; check the disk, and restart tracekeep"
                           : status->problem;
}

bool recording_diagnose(Recording *recording, int64_t duration_us, Diagnosis *diagnosis,
                        GError **error)
{
    if (recording->replayed)
        return error_fail(error, "%s: a replay has no port to examine; decode the capture instead",
                          recording->status.source);
    g_autoptr(Sample) sample = sampler_listen(&recording->sampler, duration_us, error);
    if (!sample)
        return false;
    g_mutex_lock(&recording->lock);
    g_autoptr(Target) target = target_copy(recording->target);
    if (!sample->problem)
        sample->problem = g_strdup(recording->status.problem);
    g_mutex_unlock(&recording->lock);
    Patient patient = {recording->status.source, target, recording->options.framing,
                       recording->options.wiring};
    return doctor_examine_sample(&patient, sample, diagnosis, error);
}

void recording_status_free(RecordingStatus *status)
{
    status_clear(status);
    g_free(status);
}

const char *recording_state_name(RecordingState state)
{
    static const char *const names[] = {"waiting", "recording", "paused",
                                        "ended",   "failed",    "stopped"};
    return names[state];
}
