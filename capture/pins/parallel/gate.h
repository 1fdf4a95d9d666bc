/* Holds back the start of a stream until a setting has been learned from it. It asks at fixed
 * sizes, so the outcome does not depend on how the stream is cut.
 * Threads: one at a time for each Gate. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct GatePlan {
    size_t first_size; /* the size doubles from here */
    size_t last_size;  /* here the bytes pass anyway, and a later stretch is tried */

    /* Returns true if it is sure. When forced, the bytes pass next, so it takes its best guess. */
    bool (*learn)(void *context, const uint8_t *bytes, size_t size, bool forced);
    void (*pass)(void *context, const uint8_t *bytes, size_t size);
    void *context;
} GatePlan;

typedef struct Gate Gate;

Gate *gate_new(const GatePlan *plan);
void gate_free(Gate *gate);
void gate_feed(Gate *gate, const uint8_t *bytes, size_t size);

/* Passes what is held, and closes the gate again. */
void gate_restart(Gate *gate);
