/* What Arm's snapshots call each protocol's trace unit, and which of its registers they hold.
 * Threads: any. */
#pragma once

typedef struct UnitType {
    const char *protocol;
    const char *type;        /* as we write it */
    const char *prefixes[3]; /* of the types that we read; the last is NULL, as of the registers */
    const char *id_register;
    unsigned id_shift;
    const char *registers[12];
} UnitType;

/* Both are NULL if there is none. */
const UnitType *unit_type_named(const char *type);
const UnitType *unit_type_of(const char *protocol);
