/* What a frame can stand for: a function, an interrupt or a task. Each gets a small number.
 * Threads: one at a time for each Functions, even to read: labels are made on demand. */
#pragma once

#include "analysis/packing.h"
#include "analysis/trace.h"

typedef uint32_t FunctionId;

enum {
    NO_FUNCTION, /* code that has no symbol */
};

#define UNKNOWN_TASK "unknown task"

typedef enum FunctionKind {
    FUNCTION_SYMBOL,
    FUNCTION_ADDRESS, /* code with no symbol, named by the address that was called */
    FUNCTION_INTERRUPT,
    FUNCTION_TASK,
    FUNCTION_KIND_COUNT,
} FunctionKind;

typedef struct Function {
    FunctionKind kind;
    const char *name;
    const char *file; /* of its compilation unit, or "" */
    uint64_t address; /* of code; a task's slot or context ID */
} Function;

typedef struct Functions Functions;

Functions *functions_new(void);
void functions_free(Functions *functions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Functions, functions_free)

/* Finds or adds it. The strings are copied. */
FunctionId functions_add(Functions *functions, const Function *function);
FunctionId functions_add_symbol(Functions *functions, const CodeFunction *symbol);
FunctionId functions_add_address(Functions *functions, uint64_t address);
FunctionId functions_add_interrupt(Functions *functions, const char *name);

/* Code with no symbol whose call was not seen, by the address at which it was met. */
FunctionId functions_add_vicinity(Functions *functions, uint64_t address);

/* By the slot of target/tracekeep.h, where 0 is the unknown task; and by context ID. */
FunctionId functions_add_slot(Functions *functions, unsigned slot);
FunctionId functions_add_context(Functions *functions, uint32_t context_id);

/* Adds every symbol, so that labels tell namesakes apart even if only one of them ran. */
void functions_add_code(Functions *functions, const CodeMap *code);

void functions_name_slot(Functions *functions, unsigned slot, const char *name);

unsigned functions_count(const Functions *functions);

/* It lasts as long as the table. */
const Function *functions_get(const Functions *functions, FunctionId id);

/* The name; FILE:NAME or NAME@ADDRESS where others share it. It lasts as long as the table. */
const char *functions_label(Functions *functions, FunctionId id);

static inline bool function_is_code(const Function *function)
{
    return function->kind <= FUNCTION_ADDRESS;
}

bool function_is_fault(const Function *function);

/* "function", "task", "interrupt" or "fault". */
const char *function_kind_name(const Function *function);

/* By name, so that any table can read it. */
void function_pack(const Function *function, GString *bytes);
FunctionId functions_unpack(Functions *functions, Unpacker *from);
