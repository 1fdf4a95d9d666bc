/* The inner loop: sorts the bytes of ordinary frames by ID. All kernels give the same result.
 * Threads: one at a time for each Router. */
#pragma once

#include "capture/tpiu/frame.h"

enum {
    KERNEL_SLACK = 32, /* how far past a cursor a kernel may scribble */
};

typedef struct Router {
    /* Where each ID's next byte goes, with room for the whole input; NULL if the ID is closed. */
    uint8_t *cursors[ID_LIMIT];
    unsigned id; /* never a closed one */
    bool after_sync;
    bool strict;         /* stop also at a stray flag, and at padding that is not zero */
    unsigned odd_places; /* stop also at an ID in one of these, as frame_id_places gives them */
    unsigned places_seen;
    uint64_t frames;
    uint64_t syncs;
} Router;

/*
 * Takes frames and syncs, and returns the number of bytes used. It stops before anything else,
 * and before a frame that names a closed ID.
 */
typedef size_t (*Kernel)(Router *router, const uint8_t *bytes, size_t size);

size_t kernel_scalar(Router *router, const uint8_t *bytes, size_t size);
size_t kernel_avx2(Router *router, const uint8_t *bytes, size_t size); /* x86-64 only */
size_t kernel_neon(Router *router, const uint8_t *bytes, size_t size); /* AArch64 only */

/* The fastest that this processor runs. */
Kernel kernel_best(void);
