/* What a processor did, in order. It is the input of every encoder and knows no trace protocol. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

/* The return address of an exception that is tail-chained, and so interrupts no instruction. */
#define TAIL_CHAINED 0xFFFFFFFEU

/* The exception level that trace gives the M profile's Handler mode. */
#define HANDLER_EL 3

/* The AArch64 cores are secure at this level, and at no other. */
#define SECURE_EL 3

typedef enum StepKind {
    STEP_INSTRUCTION,
    STEP_EXCEPTION,
    STEP_RETURN,   /* from an exception; follows the instruction that caused it */
    STEP_STIMULUS, /* a write to an ITM port; follows the instruction that made it */
    STEP_LOAD,     /* these two follow their instruction as well */
    STEP_STORE,
} StepKind;

/* The exceptions of the A and R profiles. Those of the M profile go by their vectors. */
typedef enum Cause {
    CAUSE_CALL,
    CAUSE_UNDEFINED,
    CAUSE_FETCH_ABORT,
    CAUSE_DATA_ABORT,
    CAUSE_IRQ,
    CAUSE_FIQ,
} Cause;

enum {
    VECTOR_HARD_FAULT = 3,
    VECTOR_SVC = 11
};

/* As target/tracekeep.h has them. */
enum {
    TASK_PORT = 31,
    TASK_SLOTS = 256
};

typedef enum InstructionSet {
    SET_T32,
    SET_A32,
    SET_A64,
} InstructionSet;

typedef enum InstructionFlow {
    FLOW_ONWARD,
    FLOW_WAIT,    /* WFI or WFE, which only some trace units treat as a branch */
    FLOW_BARRIER, /* goes onward too, but trace treats it as a branch */
    FLOW_DIRECT,
    FLOW_INDIRECT,
} InstructionFlow;

typedef enum Role {
    ROLE_UNSTATED,
    ROLE_JUMP,
    ROLE_CALL,
    ROLE_RETURN,
    ROLE_EXCEPTION_RETURN,
} Role;

typedef struct Operation {
    uint8_t size;
    uint8_t flow;  /* an InstructionFlow */
    uint8_t stall; /* cycles that it takes beyond the first */
    uint8_t role;  /* a Role */
} Operation;

typedef struct Step {
    uint64_t address; /* of an instruction or a transfer, or where an exception will return */
    uint32_t value;   /* of a stimulus or a transfer */
    uint16_t number;  /* the vector or Cause of an exception, or the port of a stimulus */
    uint8_t size;     /* of a stimulus or a transfer */
    uint8_t kind;     /* a StepKind */

    /* On QEMU: before the instruction, or in the code that the exception interrupts. */
    uint32_t sp, lr;

    /* For a run on QEMU, the rest is worked out by annotate_execution(). */
    uint64_t cycle; /* when the step was over */
    Operation instruction;
    uint16_t active; /* the vector being served after the step; 0 is thread mode */

    /* An instruction's condition, an exclusive store, or the unstacking of a return. */
    bool failed;

    /* These belong to the code at the address, so for an exception to what it interrupts. */
    uint8_t set; /* an InstructionSet */
    uint8_t el;
    uint8_t vmid;
    uint32_t context_id;
} Step;

typedef GArray Execution;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Execution, g_array_unref)

static inline Execution *execution_new(void)
{
    return g_array_new(false, false, sizeof(Step));
}

static inline Step *execution_step(const Execution *execution, size_t index)
{
    return &g_array_index(execution, Step, index);
}

static inline bool step_is_tail_chain(const Step *step)
{
    return step->kind == STEP_EXCEPTION && step->address == TAIL_CHAINED;
}

static inline bool step_is_task_switch(const Step *step)
{
    return step->kind == STEP_STIMULUS && step->number == TASK_PORT && step->size == 1;
}

static inline bool step_is_taken(const Step *step)
{
    return step->instruction.flow >= FLOW_BARRIER && !step->failed;
}

static inline bool step_is_transfer(const Step *step)
{
    return step->kind == STEP_LOAD || step->kind == STEP_STORE;
}

/* The first instruction or exception after an index, or NULL. Its address is where control went. */
const Step *execution_successor(const Execution *execution, size_t index);

/* The text form has a step a line; docs/reference/simulator.md describes it. */
void step_print(const Step *step, FILE *file);

/* With a line of registers after each step whose SP or LR differs from the last one's. */
void execution_print(const Execution *execution, FILE *file);
Execution *execution_read(const char *path, GError **error);
bool execution_parse_line(const char *line, void *execution);

/* Fails at the first line that is not taken. */
bool read_lines(const char *path, bool (*take)(const char *line, void *context), void *context,
                GError **error);
