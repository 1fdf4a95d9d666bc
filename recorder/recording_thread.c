/* What a recording's thread does with each delivery, and at each beat. */
#include "base/log.h"
#include "capture/tpiu/frame.h"
#include "recorder/description.h"
#include "recorder/port_note.h"
#include "recorder/recording_private.h"
#include "recorder/replay.h"

enum {
    BEAT_US = G_USEC_PER_SEC,
    WATCHER_PATIENCE_US = 2 * G_USEC_PER_SEC,
    WATCHER_STRIDES = 4, /* within the size limit */
};

static void set_state(Recording *recording, RecordingState state, const GError *problem)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->lock);
    RecordingStatus *status = &recording->status;
    g_free(status->problem);
    status->state = state;
    status->problem = problem ? g_utf8_make_valid(problem->message, -1) : NULL;
    status->bytes_per_second = 0;
}

bool recording_open_capture(Recording *recording, GError **error)
{
    const RecordingOptions *options = &recording->options;
    Writer *writer =
        writer_open(recording->store,
                    &(WriterOptions){options->name, options->source, options->simulated,
                                     &options->policy.limits, recording->live,
                                     options->persistence != RECORD_ONCE, NULL},
                    error);
    if (!writer)
        return false;
    Watcher *watcher = watcher_start(options->store_directory, options->name);
    watcher_set_list(watcher, options->policy.watchlist, recording->target, writer_now(writer));
    recording->gap_is_due = true;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->lock);
    recording->writer = writer;
    recording->watcher = watcher;
    return true;
}

/* On a copy, since other threads read the recording's own. */
static bool describe(Recording *recording, const LogicFormat *logic, GError **error)
{
    g_autoptr(Target) target = target_copy(recording->target);
    target->samples = logic ? logic_format_to_text(logic) : NULL;
    return describe_capture(recording->store, recording->writer, target, error);
}

static bool on_connected(Recording *recording, const Delivery *delivery, GError **error)
{
    if (!wiring_parse(&recording->options.wiring, delivery->logic, &WIRING_NOT_KNOWN, error) ||
        (!recording->writer && !recording_open_capture(recording, error)))
        return false;
    if (!recording->ever_connected && !describe(recording, delivery->logic, error))
        return false;
    recording->ever_connected = true;
    recording->connection_bytes = 0;
    recording->resume_step = FRAME_SIZE * (delivery->logic ? delivery->logic->unit_size : 1);
    recording->earlier_bytes_wait = false;

    /* A probe that wraps its bytes knows how, better than the user does. */
    Framing framing =
        delivery->framing != FRAMING_AUTO ? delivery->framing : recording->options.framing;
    Destination destination = writer_destination(recording->writer);
    g_clear_pointer(&recording->intake_target, target_free);
    recording->intake_target = target_copy(recording->target);
    recording->intake = intake_new(
        &(IntakeOptions){recording->status.source, "", framing, false, recording->intake_target,
                         recording->options.wiring, delivery->logic, false},
        &destination, error);
    if (!recording->intake)
        return false;
    intake_set_tap(recording->intake, recording->options.tap);
    set_state(recording, RECORDING_RUNNING, NULL);
    log_notice("%s: recording to '%s'", recording->status.source, recording->status.name);
    return true;
}

static bool mark_dropped(Recording *recording, GError **error)
{
    Drop drop = recording->drop;
    recording->drop = (Drop){0};
    return !drop.has_begun ||
           intake_deliver(recording->intake,
                          &(Delivery){DELIVERY_GAP, g_get_monotonic_time(), g_get_real_time(),
                                      .reason = drop.reason, .lost_bytes = drop.size},
                          error);
}

static void note_port(Recording *recording)
{
    if (!recording->intake)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&recording->lock);
    json_decref(recording->status.port);
    recording->status.port = port_note_of(recording->intake);
}

static bool end_connection(Recording *recording, GError **error)
{
    bool ended = !recording->intake ||
                 (mark_dropped(recording, error) && intake_finish(recording->intake, error));
    note_port(recording);
    g_clear_pointer(&recording->intake, intake_free);
    recording->gap_is_due = true;
    return ended;
}

static bool on_disconnected(Recording *recording, const GError *problem, GError **error)
{
    Persistence persistence = recording->options.persistence;
    if (!end_connection(recording, error))
        return false;
    bool refused = problem && !recording->ever_connected && problem->code != ERROR_NOT_FOUND;
    if (problem && (persistence == RECORD_ONCE || (persistence == RECORD_RECONNECT && refused)))
        return error_fail(error, "%s", problem->message);
    if (problem)
        log_notice("%s", problem->message);
    set_state(recording, RECORDING_WAITING, problem);
    return true;
}

/* Returns whether some of the delivery is left to be stored. */
static bool drop_while_paused(Recording *recording, Delivery *delivery)
{
    Drop *drop = &recording->drop;
    size_t size = delivery->kind == DELIVERY_DATA ? delivery->size : delivery->lost_bytes;
    size_t step = recording->resume_step;
    size_t skipped = (step - recording->connection_bytes % step) % step;
    recording->connection_bytes += size;
    bool is_paused = writer_is_paused(recording->writer, &drop->reason);
    if (!(drop->has_begun |= is_paused))
        return true;
    if (is_paused || delivery->kind != DELIVERY_DATA || skipped >= size) {
        drop->size += size;
        return false;
    }
    drop->size += skipped;
    delivery->bytes += skipped;
    delivery->size -= skipped;
    return true;
}

/* A file can wait for the triggers, a part at a time, and so retention never passes them. */
static uint64_t watcher_stride(const Recording *recording)
{
    const Policy *policy = &recording->options.policy;
    bool waits = !recording->live && policy->watchlist->causes->len && policy->limits.size;
    return waits ? policy->limits.size / WATCHER_STRIDES : UINT64_MAX;
}

static bool await_watcher(Recording *recording, GError **error)
{
    if (!writer_commit(recording->writer, error))
        return false;
    watcher_catch_up(recording->watcher);
    recording->unwatched_bytes = 0;
    return true;
}

static bool deliver(Recording *recording, Delivery delivery, GError **error)
{
    uint64_t stride = watcher_stride(recording);
    while (recording->unwatched_bytes + delivery.size > stride) {
        Delivery part = delivery;
        part.size = stride - MIN(stride, recording->unwatched_bytes);
        if (!intake_deliver(recording->intake, &part, error) || !await_watcher(recording, error))
            return false;
        delivery.bytes += part.size;
        delivery.size -= part.size;
    }
    recording->unwatched_bytes += delivery.size;
    return intake_deliver(recording->intake, &delivery, error);
}

static bool on_trace(Recording *recording, Delivery delivery, GError **error)
{
    recording->bytes += delivery.kind == DELIVERY_DATA ? delivery.size : 0;
    if (!drop_while_paused(recording, &delivery))
        return true;
    if (recording->gap_is_due) {
        writer_arrive(recording->writer, 0, delivery.monotonic_us, delivery.wall_us);
        if (!writer_break(recording->writer, error))
            return false;
        recording->gap_is_due = false;
    }
    return mark_dropped(recording, error) && deliver(recording, delivery, error);
}

static bool follow_setup(Recording *recording, GError **error)
{
    Keeper *keeper = recording->options.keeper;
    if (!keeper || !recording->ever_connected || recording->options.simulated)
        return true;
    bool was_set_up = recording->setup_seen;
    g_autoptr(Target) news = keeper_news(keeper, &recording->setup_seen);
    if (news && was_set_up) {
        writer_arrive(recording->writer, 0, g_get_monotonic_time(), g_get_real_time());
        watcher_hear_reset(recording->watcher, writer_now(recording->writer));
    }
    return !news || describe_capture(recording->store, recording->writer, news, error);
}

/* A description that cannot be stored is no reason to stop recording. */
static void follow_adjustment(Recording *recording)
{
    g_mutex_lock(&recording->lock);
    g_autofree Policy *policy = g_steal_pointer(&recording->next_policy);
    bool is_new_target = recording->next_target != NULL;
    if (is_new_target) {
        target_free(recording->target);
        recording->target = g_steal_pointer(&recording->next_target);
    }
    g_mutex_unlock(&recording->lock);
    if (!policy)
        return;
    watchlist_unref(recording->options.policy.watchlist);
    recording->options.policy = *policy;
    if (!recording->writer)
        return;
    writer_set_limits(recording->writer, &policy->limits);
    watcher_set_list(recording->watcher, policy->watchlist,
                     is_new_target ? recording->target : NULL, writer_now(recording->writer));
    g_autoptr(GError) error = NULL;
    if (is_new_target && recording->ever_connected && !describe(recording, NULL, &error))
        log_notice("%s", error->message);
}

static bool take(Recording *recording, const Delivery *delivery, GError **error)
{
    switch (delivery->kind) {
    case DELIVERY_CONNECTED:
        return on_connected(recording, delivery, error);
    case DELIVERY_DATA:
    case DELIVERY_GAP:
        return on_trace(recording, *delivery, error);
    case DELIVERY_DISCONNECTED:
        return on_disconnected(recording, delivery->error, error);
    case DELIVERY_END:
        return end_connection(recording, error);
    default:
        return true;
    }
}

static bool beat(Recording *recording, int64_t now_us, GError **error)
{
    g_mutex_lock(&recording->lock);
    RecordingStatus *status = &recording->status;
    status->bytes_per_second =
        (recording->bytes - status->bytes) * G_USEC_PER_SEC / (now_us - recording->beat_us);
    status->bytes = recording->bytes;
    status->limits = recording->options.policy.limits;
    recording->beat_us = now_us;
    g_mutex_unlock(&recording->lock);
    note_port(recording);
    follow_adjustment(recording);

    /* Bytes that have waited a whole beat for detection would wait much longer. */
    bool overdue = recording->live && recording->intake && recording->earlier_bytes_wait;
    recording->earlier_bytes_wait = recording->connection_bytes > 0;
    return !overdue || intake_hurry(recording->intake, error);
}

static bool read_next(Recording *recording, int64_t deadline_us, bool *has_ended, GError **error)
{
    Delivery delivery;
    reader_take(recording->reader, deadline_us, &delivery);
    sampler_deliver(&recording->sampler, &delivery);
    *has_ended = delivery.kind == DELIVERY_END;
    return follow_setup(recording, error) && take(recording, &delivery, error);
}

static bool begin_replay(Recording *recording, GError **error)
{
    if ((!recording->writer && !recording_open_capture(recording, error)) ||
        !writer_break(recording->writer, error))
        return false;
    set_state(recording, RECORDING_RUNNING, NULL);
    log_notice("%s: recording to '%s'", recording->status.source, recording->status.name);
    return true;
}

static bool replay_next(Recording *recording, int64_t deadline_us, bool *has_ended, GError **error)
{
    ReplaySink sink = {recording->store, recording->writer, recording->target,
                       recording->options.tap, recording->status.source};
    ReplayStep step;
    if (!replay_step(source_as_replay(recording->replayed), &sink, deadline_us, &step, error))
        return false;
    *has_ended = step.is_last || g_atomic_int_get(&recording->is_stopped);
    recording->bytes += step.source_bytes;
    recording->unwatched_bytes += step.stream_bytes;
    return recording->unwatched_bytes < watcher_stride(recording) ||
           await_watcher(recording, error);
}

static bool record(Recording *recording, GError **error)
{
    if (recording->replayed && !begin_replay(recording, error))
        return false;
    for (bool has_ended = false; !has_ended;) {
        int64_t commit_us = recording->committed_us + recording->options.policy.commit_interval_us;
        if (!(recording->replayed ? replay_next : read_next)(
                recording, MIN(commit_us, recording->beat_us + BEAT_US), &has_ended, error))
            return false;
        int64_t now_us = g_get_monotonic_time();
        if (now_us >= recording->beat_us + BEAT_US && !beat(recording, now_us, error))
            return false;
        if (recording->writer)
            watcher_hear(recording->watcher, writer_last_trace(recording->writer));
        if (now_us < commit_us)
            continue;
        recording->committed_us = now_us;
        if (recording->writer && !writer_tick(recording->writer, now_us, error))
            return false;
    }
    return true;
}

static void close_capture(Recording *recording)
{
    g_mutex_lock(&recording->lock);
    Writer *writer = g_steal_pointer(&recording->writer);
    Watcher *watcher = g_steal_pointer(&recording->watcher);
    g_mutex_unlock(&recording->lock);
    if (!writer)
        return;
    port_note_save(recording->store, writer_capture(writer), recording->status.port);
    writer_free(writer);
    bool is_complete = !recording->live && !g_atomic_int_get(&recording->is_stopped);
    watcher_finish(watcher, is_complete ? G_TIME_SPAN_DAY : WATCHER_PATIENCE_US);
}

void *recording_run(void *context)
{
    Recording *recording = context;
    bool recorded = record(recording, &recording->failure);
    if (recording->reader)
        reader_stop(recording->reader);
    if (recording->writer)
        writer_finish(recording->writer, recorded ? &recording->failure : NULL);
    g_clear_pointer(&recording->intake, intake_free);
    close_capture(recording);
    set_state(recording, recording->failure ? RECORDING_FAILED : RECORDING_ENDED,
              recording->failure);
    if (recording->options.ended)
        recording->options.ended(recording->options.context, recording->failure != NULL);
    return NULL;
}
