/* Collects output, so that it is written in large pieces and a failure is asked about once.
 * Threads: one at a time for each Spool. */
#pragma once

#include "analysis/report/printer.h"

enum {
    SPOOL_SIZE = 1 << 16,
};

typedef struct Spool {
    GString *bytes;
    const Output *output;
    GError *error;
} Spool;

static inline Spool spool_start(const Output *output)
{
    return (Spool){g_string_new(NULL), output, NULL};
}

static inline void spool_clear(Spool *spool)
{
    g_string_free(spool->bytes, true);
    g_clear_error(&spool->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Spool, spool_clear)

static inline void spool_write(Spool *spool)
{
    if (!spool->error)
        spool->output->write(spool->output->context, spool->bytes->str, spool->bytes->len,
                             &spool->error);
    g_string_truncate(spool->bytes, 0);
}

/* Writes if enough has collected. False once a write has failed. */
static inline bool spool_flow(Spool *spool)
{
    if (spool->bytes->len >= SPOOL_SIZE)
        spool_write(spool);
    return !spool->error;
}

static inline bool spool_finish(Spool *spool, GError **error)
{
    spool_write(spool);
    if (!spool->error)
        return true;
    g_propagate_error(error, g_steal_pointer(&spool->error));
    return false;
}
