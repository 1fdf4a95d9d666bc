/* Holds elements while they are speculative, until the trace commits or cancels them.
 * Threads: one at a time for each ElementQueue. */
#pragma once

#include "decode/etmv4/packet.h"

/* A packet's contribution to the flow. Atoms are one element each. */
typedef struct Element {
    uint64_t offset;
    bool p0; /* speculation counts it */
    Etmv4Packet packet;
} Element;

/* A ring, oldest first. */
typedef struct ElementQueue {
    Element *elements;
    uint32_t mask;
    uint32_t first;
    uint32_t count;
    uint32_t depth; /* how many of them are P0 */
} ElementQueue;

void queue_init(ElementQueue *queue, uint32_t max_speculation);
void queue_fini(ElementQueue *queue);
void queue_clear(ElementQueue *queue);

/* While this holds, there may be no room for the next packet's elements. */
bool queue_is_crowded(const ElementQueue *queue);

void queue_push(ElementQueue *queue, uint64_t offset, const Etmv4Packet *packet, bool p0);

Element *queue_at(ElementQueue *queue, uint32_t index);

/* The oldest element, which lasts until the next push. The queue must not be empty. */
const Element *queue_pop(ElementQueue *queue);

/* Each is false if the queue holds too few elements. */
bool queue_cancel(ElementQueue *queue, uint32_t count);
bool queue_mispredict(ElementQueue *queue);

/* Time passed and events fired, even on a path that did not run. */
bool element_survives_cancel(const Element *element);
