/* Feeds a decoder the bytes and marks of one span, from any sync point on.
 * Threads: one at a time for each Walk; several may read one Trace at once. */
#pragma once

#include "analysis/trace.h"
#include "decode/decoder.h"

enum {
    /* How far back a sync is looked for. Trace units send one at least every MiB. */
    SYNC_SEARCH_LIMIT = 2 << 20,
};

typedef struct Walk {
    Trace *trace;
    const Setup *setup;
    Decoder *decoder;
    uint64_t at;
    uint64_t bytes_read;
    bool stopped;        /* by the sink */
    bool skips_triggers; /* those of the port */
} Walk;

bool walk_open(Walk *walk, Trace *trace, const Setup *setup, EventSink sink, void *context,
               GError **error);
void walk_close(Walk *walk);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_close)

/*
 * The last sync that is far enough before the offset to know the PC by then. It may lie in an
 * earlier span, but not before unreadable bytes. With none, a protocol that can start anywhere does
 * so.
 */
bool walk_find_start(Trace *trace, const Setup *setup, uint64_t offset, uint64_t *start,
                     GError **error);

/* Starts afresh there. */
bool walk_seek(Walk *walk, uint64_t offset, GError **error);

/* Goes on up to that offset, which must lie in the stream. */
bool walk_to(Walk *walk, uint64_t end, GError **error);

/* The offset, or the span's end if that comes first. Marks at the stream's end are in its span. */
uint64_t walk_limit(const Setup *setup, uint64_t offset);

/* How far to walk so that every packet before the offset has given its events. */
uint64_t walk_end_for(const Setup *setup, uint64_t offset);

/* Emits what the decoder holds back. */
void walk_finish(Walk *walk);
