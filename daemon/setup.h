/* The options that set a target up, which setup, record and serve share.
 * Threads: the main thread. */
#pragma once

#include "daemon/command.h"
#include "recorder/recording.h"

extern const Option setup_options[];

SetupPlan *setup_plan_of(const Arguments *arguments, const Target *target, GError **error);

/* With --openocd, makes a plan for a keeper, and fits the options to it. It connects to nothing. */
bool setup_prepare(const Arguments *arguments, RecordingOptions *options, SetupPlan **plan,
                   GError **error);
