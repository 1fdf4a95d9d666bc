/* Carries a plan out on a target.
 * Threads: one at a time for each Openocd. */
#pragma once

#include "recorder/setup/openocd.h"

/* Gets the values that were read back, before any trace flows. */
typedef void (*DescribeHandler)(void *context, const SetupPlan *plan, const uint32_t *values);

/* What the target lacks is logged, once all has gone well. */
bool plan_apply(const SetupPlan *plan, Openocd *openocd, DescribeHandler describe, void *context,
                GError **error);

/* Whether the target still has the set-up. */
bool plan_check(const SetupPlan *plan, Openocd *openocd, bool *holds, GError **error);
