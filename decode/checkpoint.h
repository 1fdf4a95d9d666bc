/* A decoder's state as bytes, equal for decoders that will go on alike. One function per part both
 * saves and restores it. The bytes mean nothing outside this process.
 * Threads: one at a time for each Checkpoint. */
#pragma once

#include <glib.h>
#include <string.h>

#include "decode/event.h"

typedef struct Checkpoint {
    GByteArray *saved;       /* NULL when restoring */
    const uint8_t *restored; /* the next byte to read */
} Checkpoint;

static inline void checkpoint_bytes(Checkpoint *checkpoint, void *bytes, size_t size)
{
    if (!checkpoint->restored) {
        g_byte_array_append(checkpoint->saved, bytes, size);
    } else {
        memcpy(bytes, checkpoint->restored, size);
        checkpoint->restored += size;
    }
}

/* For what has no padding, which would make equal states differ. */
#define CHECKPOINT(checkpoint, field) checkpoint_bytes(checkpoint, &(field), sizeof(field))

static inline void checkpoint_context(Checkpoint *checkpoint, Context *context)
{
    checkpoint_bytes(checkpoint, context, offsetof(Context, known) + sizeof context->known);
}
