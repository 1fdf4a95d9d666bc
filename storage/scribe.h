/* A writer's thread for all that waits on the disk. It takes jobs off the queue: appends records,
 * syncs, commits rows and applies retention. A step that fails jams the queue until it succeeds.
 * Threads: scribe_start and scribe_free from the writer's; the rest from any. */
#pragma once

#include "storage/job_queue.h"
#include "storage/writer.h"

typedef struct Scribe Scribe;

/*
 * Takes the head, which describes the capture as it stands. The capture must be locked and caught
 * up, and outlive the scribe. The scribe first seals a pack that a crash left open.
 */
Scribe *scribe_start(const Store *store, const CaptureInfo *capture, json_t *head,
                     const WriterOptions *options, GError **error);

/* Abandons the jobs that are left. */
void scribe_free(Scribe *scribe);

JobQueue *scribe_queue(Scribe *scribe);

void scribe_set_limits(Scribe *scribe, const Limits *limits);
void scribe_health(Scribe *scribe, WriterHealth *health);

/* False, with the cause, once it has given up. */
bool scribe_check(Scribe *scribe, GError **error);

/* GAP_DISK_FULL or GAP_DISK_ERROR while it waits to try again. */
bool scribe_is_paused(Scribe *scribe, GapReason *reason);

/* Makes a scribe that is paused try once more, and give up at the next failure. */
void scribe_lose_patience(Scribe *scribe);

uint64_t pack_size_within(const Limits *limits);
