/* A bounded queue of bytes and of the events between them, from one thread to one other. The writer
 * reads straight into it, and the taker uses the bytes where they lie.
 * Threads: the taker calls ring_take and ring_abandon, any ring_fill, the writer the rest. */
#pragma once

#include "capture/reader.h"

typedef struct Ring Ring;

/* When it is full, the writer of a lossless ring waits, and that of any other loses bytes. */
Ring *ring_new(size_t capacity, bool lossless);
void ring_free(Ring *ring);

/* Room for at least one byte. ring_commit tells how much of it was filled. */
uint8_t *ring_reserve(Ring *ring, size_t *room);
void ring_commit(Ring *ring, size_t size);

/* Copies the bytes in. They are kept or, and then it is false, lost as a whole. */
bool ring_write(Ring *ring, const uint8_t *bytes, size_t size);

/* Counts that many bytes as overrun. */
void ring_lose(Ring *ring, size_t size);

/* Adds anything but data, and sets its times. Takes the error. */
void ring_post(Ring *ring, Delivery event);

/* From now on the taker is gone, and the writer never waits. */
void ring_abandon(Ring *ring);

/* From any thread: the part that is in use, from 0 to 1. */
double ring_fill(Ring *ring);

/* As reader_take. */
void ring_take(Ring *ring, int64_t deadline_us, Delivery *delivery);
