/* The register accesses of a set-up, as one list that is either carried out or printed.
 * Threads: one at a time for each SetupPlan while it is built, then any. */
#pragma once

#include "decode/target/target.h"

enum {
    CURRENT_TARGET = -1, /* else a number in OpenOCD's list of targets */
};

typedef enum StepKind {
    STEP_HEADING,
    STEP_WRITE,
    STEP_SET,       /* the bits of the mask become the value's; the others stay */
    STEP_COPY,      /* the masked bits of the register whose address is the value */
    STEP_WAIT,      /* until the masked bits equal the value; else fails with the text */
    STEP_REQUIRE,   /* the same, without waiting */
    STEP_AT_LEAST,  /* the masked bits, in place, are no less than the value; else fails */
    STEP_EXPECT,    /* as STEP_REQUIRE, but the text is only a notice */
    STEP_READ_BACK, /* for the description; the masked bits are shown as a later step sets them */
    STEP_DESCRIBE,  /* the description is whole, and no trace flows yet */
} StepKind;

/* The text goes into scripts, so it never holds a user's words, nor any of " % $ \ [ ] { }. */
typedef struct Step {
    StepKind kind;
    int target;
    uint32_t address;
    uint32_t mask;
    uint32_t value;
    char *text;
    unsigned unit; /* of STEP_READ_BACK: an index into the description's units */
} Step;

typedef struct SetupPlan {
    GArray *steps;
    GArray *sentinels;   /* of STEP_REQUIRE: they hold for as long as the set-up does */
    Target *description; /* with no registers */
    bool unframed;
} SetupPlan;

SetupPlan *plan_new(void);
void plan_free(SetupPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SetupPlan, plan_free)

/* The values are those of each STEP_READ_BACK. Without them, the options are a printf format. */
char *plan_options(const SetupPlan *plan, const uint32_t *values);
Target *plan_description(const SetupPlan *plan, const uint32_t *values);

/* One component's registers, and the plan that steps on them are added to. */
typedef struct Component {
    SetupPlan *plan;
    const char *name;
    int target;
    uint32_t base;
} Component;

/* A check's text is "cause; remedy", and gets the component's name and address before it. */
void component_add(const Component *component, StepKind kind, uint32_t offset, uint32_t mask,
                   uint32_t value, const char *text);
void component_heading(const Component *component, const char *text);
void component_write(const Component *component, uint32_t offset, uint32_t value);
void component_set(const Component *component, uint32_t offset, uint32_t mask, uint32_t value);
void component_unlock(const Component *component);
void component_add_sentinel(const Component *component, uint32_t offset, uint32_t mask,
                            uint32_t value);

/* Registers that are read back belong to the unit that was added last. */
void component_add_unit(const Component *component, unsigned id, const char *protocol);
