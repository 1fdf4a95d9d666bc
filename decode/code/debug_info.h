/* What DWARF says of an address. A unit's tables are read when first needed.
 * Threads: one at a time for each DebugInfo, under its Symbols' lock; demangled_name from any. */
#pragma once

#include <libelf.h>

#include "decode/code/symbols.h"

typedef struct DebugInfo DebugInfo;

/* A linker leaves the code that it discards described at address 0, so it matters what is there. */
DebugInfo *debug_info_new(Elf *elf, bool has_function_at_zero);
void debug_info_free(DebugInfo *info);

/* The source file that was compiled, or NULL. */
const char *debug_info_unit_name(DebugInfo *info, uint64_t address);

/* Sets the file and the line, if they are known. */
void debug_info_line(DebugInfo *info, uint64_t address, SourcePlace *place);

/* The innermost function at the address, or NULL. */
const Scope *debug_info_scope(DebugInfo *info, uint64_t address);

/* Whether .debug_frame says how to unwind from the address. */
bool debug_info_unwinds(DebugInfo *info, uint64_t address);

/* As symbols_origin(), symbols_statements() and symbols_list_files(). */
Origin debug_info_origin(DebugInfo *info, uint64_t address);
GArray *debug_info_statements(DebugInfo *info, int line);
void debug_info_files(DebugInfo *info, FileSink sink, void *context);

/* A symbol as people write it, in valid UTF-8. */
char *demangled_name(const char *symbol);
