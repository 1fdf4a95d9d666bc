/* The parts of a target description as users type them. Files are read at once.
 * Threads: one at a time for each Target. */
#pragma once

#include "decode/target/target.h"

bool target_parse_core(Target *target, const char *name, GError **error);

/* ID=PROTOCOL[,REGISTER=VALUE...] */
bool target_parse_trace(Target *target, const char *text, GError **error);

/* FILE[@OFFSET][,context=N][,vmid=N][,el=N][,security=STATE] */
bool target_parse_elf(Target *target, const char *text, GError **error);

/* Likewise for Intel HEX; a raw binary needs its @ADDRESS. */
bool target_parse_image(Target *target, const char *text, GError **error);

/* Sets one field of a context. "what" names the option in a message. */
bool context_parse_field(const char *what, ContextField field, const char *text, Context *context,
                         GError **error);
