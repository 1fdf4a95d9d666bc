/* What a logic analyzer's samples are.
 * Threads: any; a LogicFormat does not change once it is made. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* A sample is unit_size bytes, little-endian, with channel n in bit n. */
typedef struct LogicFormat {
    unsigned unit_size;   /* 1 to 8 */
    uint64_t sample_rate; /* a second; 0 if unknown */
    GStrv channels;       /* their names; "" for a bit that is not in use */
} LogicFormat;

LogicFormat *logic_format_copy(const LogicFormat *format);
void logic_format_free(LogicFormat *format);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LogicFormat, logic_format_free)

/* As a capture keeps it, so that its samples can be read again. Damaged text gives NULL. */
char *logic_format_to_text(const LogicFormat *format);
LogicFormat *logic_format_from_text(const char *text);

/* The bit of the channel with that name, in any letter case, or -1 and an error that lists all. */
int logic_find_channel(const LogicFormat *format, const char *name, GError **error);
