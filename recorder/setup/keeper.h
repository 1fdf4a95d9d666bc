/* A thread that sets a target up, and does so again whenever the target loses the set-up.
 * Threads: keeper_news from any; the rest from the one that starts it. */
#pragma once

#include "decode/target/target.h"

typedef struct SetupPlan SetupPlan;
typedef struct Keeper Keeper;

/* Takes the plan. An OpenOCD or a target that is absent is logged, and waited for. */
Keeper *keeper_start(SetupPlan *plan, const char *openocd_address, GError **error);
void keeper_free(Keeper *keeper);

/*
 * The description last read back, or NULL if the caller has seen it. *seen starts at 0. It never
 * waits for the target, and a description is here before the trace that it describes begins.
 */
Target *keeper_news(Keeper *keeper, unsigned *seen);
