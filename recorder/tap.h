/* Lets others see the deframed bytes of a recording as they pass.
 * Threads: each recording calls it on its own, so several may at once. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Tap {
    /* Called on a recording's thread, so it must not wait. NULL for no tap. */
    void (*data)(void *context, const char *source, unsigned id, const uint8_t *bytes, size_t size);
    void *context;
} Tap;
