/* What a user asks of a set-up, as typed. Each field is the option of that name.
 * Threads: one at a time for each Target. */
#pragma once

#include "decode/target/target.h"

typedef struct SetupPlan SetupPlan;

typedef struct SetupRequest {
    char *chip;
    char **etm;
    char **cti;
    char **funnel;
    char *tpiu;
    char *openocd_target;

    char *width;
    char *baud;
    gboolean manchester;
    char *trace_hz;
    char *units;
    char *first_id;

    gboolean cycle_accurate;
    gboolean data_trace;
    gboolean timestamps;
    gboolean context_ids;
    gboolean branch_broadcast;
    gboolean stall;
    char *sync_period;
    char **range;
    char *start_at;
    char *stop_at;
    char *trigger;
    char *el;

    char **watch;
    char *pc_sample;
    gboolean exceptions;
} SetupRequest;

/* The target gives the core, its clock, and the ELF files that names are looked up in. */
SetupPlan *setup_plan(const SetupRequest *request, const Target *target, GError **error);
