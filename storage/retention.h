/* Deletes packs: the oldest first, but those that an archive still awaits last, and never a pinned
 * one or a capture's newest.
 * Threads: one at a time for each Store. */
#pragma once

#include "storage/store.h"

/* 0 is no limit. A capture with none of the first three never loses a pack. */
typedef struct Limits {
    uint64_t size; /* of what is not pinned */
    int64_t age_us;
    uint64_t free_space;
    uint64_t pinned_size; /* 0 for the default */
} Limits;

bool limits_allow_deleting(const Limits *limits);

/* Leaves them in the notes, for those who pin and for other recorders that need room. */
bool retention_announce(Store *store, const CaptureInfo *capture, const Limits *limits,
                        GError **error);

/* Ends the deletions that a crash or a failure left half done. */
bool retention_tidy(Store *store, const CaptureInfo *capture, GError **error);

/* Deletes what is beyond that size or ended before that time, and adds its size to *freed. */
bool retention_trim(Store *store, const CaptureInfo *capture, uint64_t size, int64_t oldest_us,
                    uint64_t *freed, GError **error);

/*
 * Deletes the oldest pack of all the captures that are being recorded with limits, and returns its
 * size, or 0 if there is none. It works on a disk that is full.
 */
uint64_t retention_make_room(Store *store, const CaptureInfo *own, const Limits *own_limits);
