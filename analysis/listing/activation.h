/* One call's frame, known again in the stacks of another course.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/stacks/stacks.h"

typedef struct Activation {
    FunctionId task;
    unsigned level;
    FunctionId function;
    Position entered;
    bool is_seen; /* its call is in the trace */
} Activation;

Activation activation_of(const Task *task, unsigned level, unsigned depth);

/* A longer run-up may see the start of a frame that a shorter one inferred. */
bool activation_is(const Activation *wanted, FunctionId task, unsigned level, const Frame *frame);

/* Finds it in any task, running or not. */
const Task *activation_find(const Stacks *stacks, const Activation *wanted, unsigned *depth);
