/* A core's registers as GDB sees them. Only the PC has a value.
 * Threads: that of the Stub that it serves. */
#pragma once

#include "analysis/gdb/playhead.h"

typedef enum Architecture {
    ARCHITECTURE_M,
    ARCHITECTURE_A32, /* with T32 */
    ARCHITECTURE_A64,
} Architecture;

typedef struct Machine {
    Architecture architecture;
    bool big_endian;
} Machine;

/* By the code that runs in the excerpt. */
Machine machine_of(const Excerpt *excerpt);

/* GDB's target description, in XML. */
char *machine_description(Machine machine);

/* The core's own. That of callers.h follows them, and is sent only when it is asked for. */
unsigned machine_register_count(Machine machine);

typedef struct Debugger {
    bool has_description;
    bool has_symbols;
} Debugger;

typedef struct Registers {
    Machine machine;
    uint64_t pc;

    /*
     * With no call frame information, GDB for 32-bit Arm refuses to step unless it can read the
     * stack and frame pointers and the T bit. The pointers are then zero, at which GDB ends a
     * stack, under a type that shows only {known = false}.
     */
    bool has_stand_ins;
    bool is_thumb;
} Registers;

Registers registers_at(const Playhead *head, Machine machine, Debugger debugger);

/* Appends one as packets have it. False if there is none of that number. */
bool registers_append(const Registers *registers, uint64_t number, GString *reply);
