/* Moves from one executed instruction to another, either way, as a debugger steps.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/analysis.h"

typedef enum StepKind {
    STEP_INSTRUCTION,
    STEP_LINE, /* wherever it is. In code with no lines, each instruction counts as one */
    STEP_OVER, /* to a line of the same call, or else out */
    STEP_INTO, /* to the first instruction of a call or handler */
    STEP_OUT,  /* to just after this call's return, or back to what made it */
    STEP_KIND_COUNT,
} StepKind;

typedef struct StepRequest {
    const StreamInfo *stream;
    Position from; /* the first instruction at or after it */
    StepKind kind;
    bool backwards;
    Context filter; /* it stops only where the known fields match */
} StepRequest;

bool step_kind_parse(const char *what, const char *text, StepKind *kind, GError **error);

/* With bounded work. Gives {"position"} or {"stopped"}, as docs/reference/listing.md says. */
json_t *step_json(Analysis *analysis, const StepRequest *request, GError **error);
