#include "storage/job_queue.h"

#include <stdbool.h>
#include <zstd.h>

#include "base/priority.h"
#include "storage/store.h"

enum {
    COMPRESSOR_LIMIT = 4,
    PLAIN_SIZE_LIMIT = 8 << 20,
    FILE_SIZE_LIMIT = 3 << 20,
    LIVE_SIZE_LIMIT = 40 << 20, /* some seconds of a USB 2 probe, for a card that stalls */
    JOB_OVERHEAD = 2048,
    SPARE_ARRAY_LIMIT = 12,
    USUAL_LEVEL = 1,
    HURRIED_LEVEL = -5, /* looser levels gain little speed, and then the disk is the limit */
};

struct JobQueue {
    bool live;
    GPtrArray *compressors;
    GMutex lock;
    GCond has_room;
    GCond has_plain;
    GCond has_ready;
    GQueue jobs;
    GQueue plain_jobs; /* those of them that no compressor has taken */
    GQueue spare_arrays;
    size_t size;
    size_t plain_size;
    bool jammed;
    bool stopped;
};

static void job_free(void *pointer)
{
    Job *job = pointer;
    json_decref(job->record);
    g_clear_pointer(&job->plain, g_byte_array_unref);
    g_clear_pointer(&job->frame, g_bytes_unref);
    g_free(job);
}

static void replace_by_frame(JobQueue *queue, Job *job, GBytes *frame)
{
    GByteArray *plain = g_steal_pointer(&job->plain);
    job->frame = frame;
    queue->plain_size -= plain->len;
    queue->size += g_bytes_get_size(frame) - plain->len;
    if (queue->spare_arrays.length < SPARE_ARRAY_LIMIT)
        g_queue_push_head(&queue->spare_arrays, g_byte_array_set_size(plain, 0));
    else
        g_byte_array_unref(plain);
    g_cond_signal(&queue->has_ready);
    g_cond_signal(&queue->has_room);
}

static void *compress_chunks(void *context)
{
    JobQueue *queue = context;
    if (queue->live)
        priority_lower(PRIORITY_COMPRESSING);
    const size_t room = ZSTD_COMPRESSBOUND(CHUNK_SIZE);
    g_autofree void *scratch = g_malloc(room);
    ZSTD_CCtx *zstd = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, 1);
    g_mutex_lock(&queue->lock);
    while (!queue->stopped) {
        Job *job = g_queue_pop_head(&queue->plain_jobs);
        if (!job) {
            g_cond_wait(&queue->has_plain, &queue->lock);
            continue;
        }
        bool hurried = queue->live && queue->plain_size > PLAIN_SIZE_LIMIT * 3 / 4;
        g_mutex_unlock(&queue->lock);
        ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel,
                               hurried ? HURRIED_LEVEL : USUAL_LEVEL);
        size_t size = ZSTD_compress2(zstd, scratch, room, job->plain->data, job->plain->len);

        /* With that much room it fails only for want of memory, which is fatal throughout GLib. */
        if (ZSTD_isError(size))
            g_error("zstd: %s", ZSTD_getErrorName(size));
        GBytes *frame = g_bytes_new(scratch, size);
        g_mutex_lock(&queue->lock);
        replace_by_frame(queue, job, frame);
    }
    g_mutex_unlock(&queue->lock);
    ZSTD_freeCCtx(zstd);
    return NULL;
}

JobQueue *job_queue_new(bool live)
{
    JobQueue *queue = g_new0(JobQueue, 1);
    queue->live = live;
    g_mutex_init(&queue->lock);
    g_cond_init(&queue->has_room);
    g_cond_init(&queue->has_plain);
    g_cond_init(&queue->has_ready);
    queue->compressors = g_ptr_array_new_with_free_func((GDestroyNotify)(void *)g_thread_join);
    while (queue->compressors->len < MIN(g_get_num_processors(), COMPRESSOR_LIMIT))
        g_ptr_array_add(queue->compressors, g_thread_new("compressing", compress_chunks, queue));
    return queue;
}

void job_queue_stop(JobQueue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    queue->stopped = true;
    g_cond_broadcast(&queue->has_plain);
    g_cond_broadcast(&queue->has_ready);
}

void job_queue_free(JobQueue *queue)
{
    job_queue_stop(queue);
    g_ptr_array_unref(queue->compressors);
    g_queue_clear(&queue->plain_jobs);
    g_queue_clear_full(&queue->jobs, job_free);
    g_queue_clear_full(&queue->spare_arrays, (GDestroyNotify)g_byte_array_unref);
    g_cond_clear(&queue->has_room);
    g_cond_clear(&queue->has_plain);
    g_cond_clear(&queue->has_ready);
    g_mutex_clear(&queue->lock);
    g_free(queue);
}

GByteArray *job_queue_spare_array(JobQueue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    GByteArray *spare = g_queue_pop_head(&queue->spare_arrays);
    return spare ? spare : g_byte_array_new();
}

void job_queue_put(JobQueue *queue, Job job)
{
    size_t size_limit = queue->live ? LIVE_SIZE_LIMIT : FILE_SIZE_LIMIT;
    size_t plain_size = job.plain ? job.plain->len : 0;
    job.queued_us = g_get_monotonic_time();
    Job *own = g_memdup2(&job, sizeof job);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    while (!queue->jammed && (queue->size >= size_limit || queue->plain_size >= PLAIN_SIZE_LIMIT))
        g_cond_wait(&queue->has_room, &queue->lock);
    g_queue_push_tail(&queue->jobs, own);
    queue->size += JOB_OVERHEAD + plain_size;
    queue->plain_size += plain_size;
    if (job.plain)
        g_queue_push_tail(&queue->plain_jobs, own);
    g_cond_signal(job.plain ? &queue->has_plain : &queue->has_ready);
}

void job_queue_drain(JobQueue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    while (!queue->jammed && queue->jobs.length)
        g_cond_wait(&queue->has_room, &queue->lock);
}

int64_t job_queue_delay_us(JobQueue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    const Job *oldest = g_queue_peek_head(&queue->jobs);
    return oldest ? g_get_monotonic_time() - oldest->queued_us : 0;
}

Job *job_queue_next(JobQueue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    while (!queue->stopped) {
        Job *job = g_queue_peek_head(&queue->jobs);
        if (job && !job->plain)
            return job;
        g_cond_wait(&queue->has_ready, &queue->lock);
    }
    return NULL;
}

void job_queue_done(JobQueue *queue)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    Job *job = g_queue_pop_head(&queue->jobs);
    queue->size -= JOB_OVERHEAD + (job->frame ? g_bytes_get_size(job->frame) : 0);
    job_free(job);
    g_cond_signal(&queue->has_room);
}

void job_queue_set_jammed(JobQueue *queue, bool jammed)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    queue->jammed = jammed;
    g_cond_signal(&queue->has_room);
}
