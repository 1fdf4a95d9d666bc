/* What follows the scheme in a probe's spec: "[:NAME][,KEY[=VALUE]...]".
 * Threads: any; it keeps no state. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct SpecReader {
    bool (*name)(void *settings, const char *name, GError **error);

    /* key is in lower case. value is empty for an option that has none. */
    bool (*option)(void *settings, const char *key, const char *value, GError **error);
} SpecReader;

bool spec_read(const char *rest, const SpecReader *reader, void *settings, GError **error);

/* Each fails with the cause only; source_new adds the spec and the remedy. */
bool spec_refuse(const char *key, const char *value, GError **error);
bool spec_baud(const char *value, uint32_t lowest, uint32_t highest, uint32_t *baud,
               GError **error);

/* Whether a UART at the one rate can read a sender at the other. */
bool baud_is_close(uint32_t actual, uint32_t wanted);
