/* A bounded queue of a writer's jobs, in order. Threads of its own compress the chunks on it.
 * Threads: the writer's puts and drains, and the scribe's takes; the delay, jam and stop from
 * any. */
#pragma once

#include <stdbool.h>

#include "base/json.h"

typedef enum JobKind {
    JOB_RECORD,
    JOB_TICK,   /* sync; index and delete if that is due */
    JOB_COMMIT, /* sync and index */
    JOB_CLOSE,
} JobKind;

typedef struct Job {
    JobKind kind;
    json_t *record;
    GByteArray *plain; /* a chunk's bytes, until they are compressed */
    GBytes *frame;
    int64_t elapsed_us;
    int64_t queued_us; /* on the monotonic clock */
} Job;

typedef struct JobQueue JobQueue;

/* For a live source it holds more, and compresses less tightly rather than fall behind. */
JobQueue *job_queue_new(bool live);
void job_queue_free(JobQueue *queue);

/* An empty array for a chunk's bytes. */
GByteArray *job_queue_spare_array(JobQueue *queue);

/* Takes what the job points to. Waits for room, unless the queue is jammed. */
void job_queue_put(JobQueue *queue, Job job);

/* Waits until every job is done, unless the queue is jammed. */
void job_queue_drain(JobQueue *queue);

/* How long the oldest job has waited. */
int64_t job_queue_delay_us(JobQueue *queue);

/* For the taker: the next job, which stays on until it is done. NULL once the queue stops. */
Job *job_queue_next(JobQueue *queue);
void job_queue_done(JobQueue *queue);
void job_queue_set_jammed(JobQueue *queue, bool jammed);

void job_queue_stop(JobQueue *queue);
