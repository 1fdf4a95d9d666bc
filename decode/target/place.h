/* Addresses as users give them: a number, a symbol of an ELF file, or FIRST..END of either.
 * Threads: any; it keeps no state. */
#pragma once

#include "decode/target/target.h"

typedef struct Place {
    uint64_t address;
    uint64_t size; /* 0 for a lone address */
} Place;

/* The option's name is for messages. */
bool place_parse(const char *option, const char *text, const Target *target, Place *place,
                 GError **error);
