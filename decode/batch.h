/* Collects a decoder's events, so that the sink is called once for hundreds of them.
 * Threads: one at a time for each Batch. */
#pragma once

#include <string.h>

#include "decode/event.h"

enum {
    BATCH_SIZE = 384, /* stays in the first-level cache beside the hot blocks */
    BATCH_SLACK = 32, /* a hot loop may add a whole packet's events before it checks */
};

typedef struct Batch {
    Event *next;
    EventSink sink;
    void *context;
    uint8_t flags; /* given to every event */
    bool stopped;
    Event events[BATCH_SIZE + BATCH_SLACK];
} Batch;

void batch_init(Batch *batch, EventSink sink, void *context);
void batch_flush(Batch *batch);

/* The caller fills in the rest, before it adds another. */
static inline Event *batch_add(Batch *batch, EventType type, uint64_t offset)
{
    if (batch->next >= batch->events + BATCH_SIZE)
        batch_flush(batch);
    Event *event = batch->next++;
    *event = (Event){.offset = offset, .type = type, .flags = batch->flags};
    return event;
}

/* For hot loops, which write behind Batch.next themselves. It takes three stores. */
static inline void event_set_range(Event *event, uint64_t offset, const Range *range, bool taken)
{
    _Static_assert(offsetof(Event, flags) == offsetof(Event, type) + 1 && EVENT_RANGE == 0, "");
    uint64_t type_flags_and_cycles = (uint64_t)(taken * EVENT_TAKEN) << 8;
    event->offset = offset;
    memcpy((char *)event + offsetof(Event, type), &type_flags_and_cycles, sizeof(uint64_t));
    event->range = *range;
}

void batch_add_gap(Batch *batch, uint64_t offset, GapReason reason, uint64_t detail);
