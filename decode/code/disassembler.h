/* Instructions as text, for display only.
 * Threads: one at a time for each Disassembler. */
#pragma once

#include "base/error.h"
#include "decode/event.h"

typedef struct Disassembler Disassembler;

typedef struct Disassembly {
    char text[200];
} Disassembly;

Disassembler *disassembler_new(bool m_profile);
void disassembler_free(Disassembler *disassembler);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Disassembler, disassembler_free)

/* The opcode has the form that classify() takes. What is not known prints as ".inst". */
Disassembly disassemble(Disassembler *disassembler, Isa isa, uint64_t address, uint32_t opcode);
