/* What a core's name tells: its profile, its trace unit, and that unit's usual registers.
 * Threads: any; it keeps no state. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef enum Profile {
    PROFILE_A,
    PROFILE_R,
    PROFILE_M,
} Profile;

typedef struct RegisterValue {
    const char *name;
    uint32_t value;
} RegisterValue;

typedef struct Core {
    const char *name;
    Profile profile;
    const char *protocol;
    const RegisterValue *registers; /* ends in a NULL name */
} Core;

/* Takes any letter case, "m7" for "cortex-m7", and architecture names such as "ARMv7-M". */
const Core *core_find(const char *name, GError **error);

/* NULL past the last. */
const Core *core_at(unsigned index);

/* The core to assume for a protocol when nothing names one, or NULL. */
const Core *core_usual_for(const char *protocol, const Core *hint);
