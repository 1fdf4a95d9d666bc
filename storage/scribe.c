#include "storage/scribe.h"

#include <unistd.h>

#include "base/log.h"
#include "storage/archive/standing.h"
#include "storage/catch_up.h"
#include "storage/index.h"
#include "storage/pack_writer.h"

enum {
    PACK_SIZE = 16 << 20,
    LEAST_PACK_SIZE = LEAST_SIZE_LIMIT / 8,
    PACKS_PER_LIMIT = 8, /* so that deleting one costs little of what is kept */
    PACK_AGE_US = 10 * 60 * G_USEC_PER_SEC,

    /* A commit writes some 30 kB however little it holds, so for a trickle the rows wait. */
    LAZY_SIZE = 16 << 10,
    LAZY_US = 10 * G_USEC_PER_SEC,

    UNSYNCED_LIMIT = 2 << 20, /* records stay in memory until they are synced */
    INDEX_PATIENCE_MS = 250,
    PIN_CHECK_US = 2 * G_USEC_PER_SEC,
    RETRY_US = G_USEC_PER_SEC / 2,
};

#define IMAGE_COLLECTION_US G_TIME_SPAN_HOUR

struct Scribe {
    Store *store;
    CaptureInfo capture; /* a shallow copy */
    PackWriter packs;
    JobQueue *queue;
    GThread *thread;
    Limits limits;
    bool limits_are_news;
    uint64_t pack_size;
    int64_t now_us;
    bool has_news; /* unsynced records, other than of progress */
    bool has_appended;
    bool ends_empty;
    bool needs_tidying;
    bool can_skip_index; /* as a later job will catch up */
    uint64_t unindexed_size;
    int64_t indexed_us;
    int64_t trimmed_us;
    int64_t collected_us;
    int64_t pins_checked_us;

    GMutex lock; /* guards the rest */
    GCond wake;
    Limits next_limits;
    bool has_next_limits;
    bool patient;
    GError *failure; /* why it is paused, or gave up */
    bool gave_up;
    char *index_problem;
    uint64_t deleted_bytes;
    int64_t commit_delay_us;
};

typedef bool (*Step)(Scribe *scribe, GError **error);

uint64_t pack_size_within(const Limits *limits)
{
    return limits->size ? MIN(PACK_SIZE, limits->size / PACKS_PER_LIMIT) : PACK_SIZE;
}

static void count_deleted(Scribe *scribe, uint64_t size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scribe->lock);
    scribe->deleted_bytes += size;
}

static uint64_t make_room(Scribe *scribe)
{
    uint64_t freed = retention_make_room(scribe->store, &scribe->capture, &scribe->limits);
    scribe->needs_tidying |= freed > 0;
    count_deleted(scribe, freed);
    return freed;
}

/* Takes the cause. Returns whether to try again. */
static bool pause_for(Scribe *scribe, GError *cause)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scribe->lock);
    if (scribe->patient && !scribe->failure)
        log_notice("capture '%s': recording pauses until this is mended: %s", scribe->capture.name,
                   cause->message);
    g_clear_error(&scribe->failure);
    scribe->failure = cause;
    scribe->gave_up = !scribe->patient;
    job_queue_set_jammed(scribe->queue, true);
    if (scribe->gave_up)
        return false;
    g_cond_wait_until(&scribe->wake, &scribe->lock, g_get_monotonic_time() + RETRY_US);
    return true;
}

static void take_limits(Scribe *scribe)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scribe->lock);
    if (scribe->has_next_limits)
        scribe->limits = scribe->next_limits;
    scribe->limits_are_news |= scribe->has_next_limits;
    scribe->has_next_limits = false;
}

/* Repeats the step until it succeeds. False if the scribe gives up. */
static bool insist(Scribe *scribe, Step step)
{
    bool has_paused = false;
    for (GError *cause = NULL; !step(scribe, &cause); cause = NULL) {
        if (error_is(cause, ERROR_NO_SPACE) && make_room(scribe)) {
            g_error_free(cause);
            continue;
        }
        if (!pause_for(scribe, cause))
            return false;
        has_paused = true;
        take_limits(scribe);
    }
    if (has_paused) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scribe->lock);
        g_clear_error(&scribe->failure);
        job_queue_set_jammed(scribe->queue, false);
        log_notice("capture '%s': recording goes on", scribe->capture.name);
    }
    return true;
}

static bool write_records(Scribe *scribe, GError **error)
{
    return pack_writer_write(&scribe->packs, error);
}

static bool sync_records(Scribe *scribe, GError **error)
{
    scribe->has_news = false;
    return pack_writer_sync(&scribe->packs, error);
}

/* The packs are the truth, so a recorder goes on without its index, and catches up later. */
static bool tolerate(Scribe *scribe, GError *cause, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scribe->lock);
    if (cause && (!scribe->can_skip_index || error_is(cause, ERROR_NO_SPACE))) {
        g_propagate_error(error, cause);
        return false;
    }
    if (cause && !scribe->index_problem)
        log_notice("%s", cause->message);
    g_free(scribe->index_problem);
    scribe->index_problem = cause ? g_strdup(cause->message) : NULL;
    g_clear_error(&cause);
    return true;
}

static bool commit_rows(Scribe *scribe, GError **error)
{
    GError *cause = NULL;
    if (!scribe->unindexed_size)
        return true;
    if (catch_up_to(scribe->store, &scribe->capture, scribe->packs.number,
                    scribe->packs.synced_size, &cause)) {
        scribe->unindexed_size = 0;
        scribe->indexed_us = scribe->now_us;
    }
    return tolerate(scribe, cause, error);
}

static bool trim(Scribe *scribe, GError **error)
{
    Store *store = scribe->store;
    const Limits *limits = &scribe->limits;
    if ((scribe->limits_are_news && !retention_announce(store, &scribe->capture, limits, error)) ||
        (scribe->needs_tidying && !retention_tidy(store, &scribe->capture, error)))
        return false;
    scribe->limits_are_news = scribe->needs_tidying = false;
    if (!limits_allow_deleting(limits))
        return true;

    /* Leaves room for the open pack, which may pass its size by a chunk. */
    uint64_t pack_size = pack_size_within(limits);
    uint64_t room = MIN(CHUNK_SIZE, pack_size) + (scribe->packs.is_open ? 0 : pack_size);
    uint64_t freed = 0;
    bool trimmed =
        retention_trim(store, &scribe->capture, limits->size ? limits->size - room : UINT64_MAX,
                       limits->age_us ? scribe->now_us - limits->age_us : INT64_MIN, &freed, error);
    count_deleted(scribe, freed);
    if (!trimmed || !freed || scribe->now_us < scribe->collected_us + IMAGE_COLLECTION_US)
        return trimmed;
    scribe->collected_us = scribe->now_us;
    return store_collect_images(store, error);
}

static bool apply_retention(Scribe *scribe, GError **error)
{
    GError *cause = NULL;
    scribe->trimmed_us = scribe->now_us;
    scribe->needs_tidying |= !trim(scribe, &cause);
    return tolerate(scribe, cause, error);
}

/* Also sizes the packs, since on a small disk there must be several for one to be deleted. */
static bool keep_free_space(Scribe *scribe, GError **error)
{
    const Limits *limits = &scribe->limits;
    uint64_t space;
    g_autoptr(CaptureInfo) capture = store_find_capture(scribe->store, scribe->capture.name, NULL);
    if (!disk_free_space(scribe->store->directory, &space, error))
        return false;
    uint64_t usable = space + (capture ? capture->stored_bytes : 0);
    usable -= MIN(usable, limits->free_space);
    scribe->pack_size =
        MIN(pack_size_within(limits), MAX(usable / PACKS_PER_LIMIT, LEAST_PACK_SIZE));
    for (uint64_t freed = 1;
         freed && limits->free_space && space < limits->free_space + scribe->pack_size;
         space += freed)
        freed = make_room(scribe);
    if (space >= limits->free_space)
        return true;
    g_autofree char *size = g_format_size(limits->free_space);
    return error_as(error, ERROR_NO_SPACE,
                    "%s: less than %s is free, and nothing more may be deleted; free some space, "
                    "unpin, or lower min-free",
                    scribe->store->directory, size);
}

static bool seal(Scribe *scribe, bool closed)
{
    pack_writer_seal(&scribe->packs, closed);
    scribe->unindexed_size++;
    return insist(scribe, sync_records) && insist(scribe, commit_rows) &&
           insist(scribe, apply_retention) && (closed || insist(scribe, keep_free_space));
}

static bool append(Scribe *scribe, Job *job)
{
    PackWriter *packs = &scribe->packs;
    uint64_t old_size = packs->is_open ? packs->size : 0;
    scribe->has_news |= !record_is(&(Record){.json = job->record}, "progress");
    scribe->has_appended = true;
    scribe->ends_empty = false;
    pack_writer_append(packs, g_steal_pointer(&job->record), job->frame);
    scribe->unindexed_size += packs->size - old_size;
    bool syncs = packs->size - packs->synced_size >= UNSYNCED_LIMIT;
    return insist(scribe, syncs ? sync_records : write_records) &&
           (packs->size < scribe->pack_size || seal(scribe, false));
}

/* Only sealed packs are archived, and a fault should not wait ten minutes for that. */
static bool holds_awaited_pin(Scribe *scribe)
{
    if (scribe->now_us < scribe->pins_checked_us + PIN_CHECK_US)
        return false;
    scribe->pins_checked_us = scribe->now_us;
    g_autoptr(Notes) notes = store_has_standings(scribe->store)
                                 ? notes_read(scribe->store, &scribe->capture, NULL)
                                 : NULL;
    return notes && standing_wants_seal(notes, scribe->packs.began_us, scribe->now_us);
}

static bool tick(Scribe *scribe, bool must_index)
{
    const Limits *limits = &scribe->limits;
    int64_t pack_age_us =
        limits->age_us ? MIN(PACK_AGE_US, limits->age_us / PACKS_PER_LIMIT) : PACK_AGE_US;
    if (scribe->packs.is_open &&
        (scribe->now_us - scribe->packs.began_us >= pack_age_us || holds_awaited_pin(scribe)))
        return seal(scribe, false);

    /* The newest pack is never deleted, so an empty one follows trace that has grown too old. */
    if (limits->age_us && !scribe->packs.is_open && !scribe->ends_empty && scribe->packs.number &&
        scribe->now_us - scribe->packs.last.elapsed_us > limits->age_us) {
        scribe->ends_empty = true;
        return seal(scribe, false);
    }
    bool indexes = must_index || scribe->unindexed_size >= LAZY_SIZE ||
                   scribe->now_us - scribe->indexed_us >= LAZY_US;
    bool trims =
        scribe->limits_are_news || scribe->needs_tidying ||
        (limits->age_us && scribe->now_us - scribe->trimmed_us >= MIN(LAZY_US, pack_age_us));
    return (!(indexes || scribe->has_news) || insist(scribe, sync_records)) &&
           (!indexes || insist(scribe, commit_rows)) &&
           (!trims || insist(scribe, apply_retention)) && insist(scribe, keep_free_space);
}

/* The last jobs have no later ones to catch up for them, and so wait for another writer. */
static void choose_patience(Scribe *scribe)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scribe->lock);
    scribe->can_skip_index = scribe->patient;
    sql_set_patience(scribe->store->sql, scribe->patient ? INDEX_PATIENCE_MS : SQL_PATIENCE_MS);
}

static bool perform(Scribe *scribe, Job *job)
{
    scribe->now_us = MAX(scribe->now_us, job->elapsed_us);
    choose_patience(scribe);
    take_limits(scribe);
    if (job->kind == JOB_RECORD)
        return append(scribe, job);
    if (job->kind == JOB_CLOSE)
        return !(scribe->has_appended || scribe->ends_empty) || seal(scribe, true);
    bool ticked = tick(scribe, job->kind == JOB_COMMIT);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scribe->lock);
    scribe->commit_delay_us = g_get_monotonic_time() - job->queued_us;
    return ticked;
}

static bool reopen(Scribe *scribe, GError **error)
{
    IndexEnd end = index_end(scribe->store->sql, scribe->capture.key);
    g_autofree char *path = store_pack_path(scribe->store, scribe->capture.uuid, end.pack);
    return sql_check(scribe->store->sql, error) &&
           (end.seal || access(path, F_OK) != 0 ||
            pack_writer_reopen(&scribe->packs, end.size, error));
}

static void *run(void *context)
{
    Scribe *scribe = context;
    choose_patience(scribe);
    bool going = insist(scribe, reopen) && (!scribe->packs.is_open || seal(scribe, false)) &&
                 insist(scribe, apply_retention) && insist(scribe, keep_free_space);
    for (Job *job; going && (job = job_queue_next(scribe->queue));) {
        going = perform(scribe, job);
        job_queue_done(scribe->queue);
    }
    return NULL;
}

Scribe *scribe_start(const Store *store, const CaptureInfo *capture, json_t *head,
                     const WriterOptions *options, GError **error)
{
    json_auto_t *owned = head;
    g_autoptr(Store) own = store_open(store->directory, error);
    IndexEnd end = own ? index_end(own->sql, capture->key) : (IndexEnd){0};
    if (!own || !sql_check(own->sql, error))
        return NULL;
    Scribe *scribe = g_new(Scribe, 1);
    *scribe = (Scribe){
        .store = g_steal_pointer(&own),
        .capture = *capture,
        .queue = job_queue_new(options->live),
        .limits = options->limits ? *options->limits : (Limits){0},
        .limits_are_news = options->limits != NULL,
        .now_us = capture->last.elapsed_us,
        .needs_tidying = true,
        .indexed_us = -LAZY_US,
        .collected_us = -IMAGE_COLLECTION_US,
        .patient = options->patient,
    };
    scribe->capture.recording = false; /* to catch_up.h: nobody else will commit for us */
    pack_writer_init(&scribe->packs, scribe->store, capture->uuid, json_incref(head), end.pack,
                     &capture->last);
    g_mutex_init(&scribe->lock);
    g_cond_init(&scribe->wake);
    scribe->thread = g_thread_new("scribe", run, scribe);
    return scribe;
}

void scribe_free(Scribe *scribe)
{
    scribe_lose_patience(scribe);
    job_queue_stop(scribe->queue);
    g_thread_join(scribe->thread);
    job_queue_free(scribe->queue);
    pack_writer_clear(&scribe->packs);
    store_close(scribe->store);
    g_clear_error(&scribe->failure);
    g_free(scribe->index_problem);
    g_cond_clear(&scribe->wake);
    g_mutex_clear(&scribe->lock);
    g_free(scribe);
}

JobQueue *scribe_queue(Scribe *scribe)
{
    return scribe->queue;
}

void scribe_set_limits(Scribe *scribe, const Limits *limits)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scribe->lock);
    scribe->next_limits = *limits;
    scribe->has_next_limits = true;
}

void scribe_health(Scribe *scribe, WriterHealth *health)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scribe->lock);
    const char *problem = scribe->failure ? scribe->failure->message : scribe->index_problem;
    *health = (WriterHealth){
        problem ? g_utf8_make_valid(problem, -1) : NULL, scribe->failure != NULL,
        MAX(scribe->commit_delay_us, job_queue_delay_us(scribe->queue)), scribe->deleted_bytes};
}

bool scribe_check(Scribe *scribe, GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scribe->lock);
    if (scribe->gave_up)
        g_propagate_error(error, g_error_copy(scribe->failure));
    return !scribe->gave_up;
}

bool scribe_is_paused(Scribe *scribe, GapReason *reason)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scribe->lock);
    if (scribe->failure)
        *reason = error_is(scribe->failure, ERROR_NO_SPACE) ? GAP_DISK_FULL : GAP_DISK_ERROR;
    return scribe->failure && !scribe->gave_up;
}

void scribe_lose_patience(Scribe *scribe)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scribe->lock);
    scribe->patient = false;
    if (!scribe->gave_up)
        job_queue_set_jammed(scribe->queue, false); /* so that draining waits for the outcome */
    g_cond_signal(&scribe->wake);
}
