/* Why trace is missing. Every layer reports loss in these terms.
 * Threads: any. */
#pragma once

#include <stdbool.h>

/* Stores and JSON hold the names, so the numbers may change and the names may not. */
typedef enum GapReason {
    GAP_OVERFLOW,       /* the target's trace unit dropped trace */
    GAP_PROBE_OVERRUN,  /* the probe dropped trace, and said so */
    GAP_HOST_OVERRUN,   /* our ring was full */
    GAP_SOURCE_LOST,    /* the source went away, or recording was stopped and continued */
    GAP_RECORDER_LOST,  /* the recorder was killed, or lost its power */
    GAP_SYNC_LOST,      /* bytes that fit no frame */
    GAP_TRUNCATED,      /* the input ends inside a frame or packet */
    GAP_DISK_FULL,      /* the store could not be written, for lack of room */
    GAP_DISK_ERROR,     /* the store could not be written, for another cause */
    GAP_DELETED,        /* retention deleted what lay between two parts that it kept */
    GAP_DAMAGED,        /* stored bytes cannot be read back */
    GAP_NOT_ARCHIVED,   /* what lies between two parts of an archive was not sent to it */
    GAP_BAD_PACKET,     /* bytes that fit no packet */
    GAP_UNKNOWN_MEMORY, /* execution left the code images */
    GAP_PATH_UNKNOWN,   /* the trace counts instructions but does not say which */
    GAP_REASON_COUNT,
} GapReason;

/* Whether no bytes are kept there, rather than unreadable ones. */
static inline bool gap_is_hole(GapReason reason)
{
    return reason == GAP_DELETED || reason == GAP_NOT_ARCHIVED;
}

const char *gap_reason_name(GapReason reason);

/* A name that this version does not know reads as GAP_SOURCE_LOST. */
GapReason gap_reason_from_name(const char *name);
