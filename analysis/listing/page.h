/* A screenful of events on either side of any offset, found with bounded work.
 * Threads: one at a time for each Trace. */
#pragma once

#include "analysis/segment.h"

/* How many rows an event takes. With 0 it is left out. */
typedef unsigned (*EventWeight)(const Event *event, const void *context);

typedef struct PageRequest {
    const StreamInfo *stream;
    uint64_t offset;
    bool backwards; /* the page ends at the offset */
    unsigned rows;  /* it may have more, since it holds whole packets */
    EventWeight weigh;
    const void *context;
    Context filter; /* as a Filter's */
} PageRequest;

typedef struct PageEntry {
    Event event;
    const Setup *setup;
    Context context;
    unsigned weight;
    uint32_t instruction; /* of its position */
} PageEntry;

/* The pages before "from" and from "next" on join it with nothing lost or repeated. */
typedef struct Page {
    GArray *entries;
    uint64_t from;
    uint64_t next;
} Page;

bool page_read(Trace *trace, const PageRequest *request, Page *page, GError **error);
void page_clear(Page *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_clear)
