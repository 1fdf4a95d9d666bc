/* What to send of each capture. A setting is "POLICY" or "NAME=POLICY", as typed.
 * Threads: any. */
#pragma once

#include "base/error.h"

/* The lists end in NULL, and may be NULL. */
bool policies_check(char *const *settings, GError **error);

/* "all", "pinned" or "none". */
const char *policy_for(char *const *settings, const char *capture);

/* Its NAME, or NULL. */
char *policy_subject(const char *setting);
