/* Numbers as people type them.
 * Threads: any. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Decimal, or hex after 0x, or binary after 0b. "what" names the value in the message. */
bool number_parse(const char *what, const char *text, uint64_t most, uint64_t *value,
                  GError **error);

/* A number with an optional unit: 8M, 72 MHz, 1.5G and 10 GB are decimal, 10GiB is binary. */
bool number_parse_scaled(const char *what, const char *text, uint64_t *value, GError **error);

/* A number with a unit of time, such as 500ms, 10 s, 5min, 2h or 7 days. Only 0 needs no unit. */
bool number_parse_duration(const char *what, const char *text, int64_t *microseconds,
                           GError **error);
bool number_parse_nanoseconds(const char *what, const char *text, int64_t *nanoseconds,
                              GError **error);
