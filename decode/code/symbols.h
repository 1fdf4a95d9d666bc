/* Functions and source lines of an ELF file, read on first use.
 * Threads: any; each Symbols has a lock. */
#pragma once

#include "decode/code/image.h"

/* The strings last as long as the Symbols. What is not known is NULL or 0. */
typedef struct SourcePlace {
    const char *function;
    uint64_t function_offset;
    const char *file;
    int line;
} SourcePlace;

typedef struct CodeFunction {
    const char *name;
    uint64_t address;
    uint64_t size;
    const char *file; /* the base name of its compilation unit (DWARF, else STT_FILE), or NULL */
} CodeFunction;

/* One copy of a function's code: the real function, or one inlined into the caller. */
typedef struct Scope {
    const char *name;
    const char *file; /* where it is defined */
    int line;
    uint64_t start; /* its lowest address */
    uint64_t entry;
    const struct Scope *caller;
    const char *call_file;
    int call_line;
} Scope;

Symbols *symbols_new(GBytes *elf_content);
void symbols_free(Symbols *symbols);

/* The addresses are the file's own. code_map.h says what these give. */
SourcePlace symbols_find(Symbols *symbols, uint64_t address);
bool symbols_function(Symbols *symbols, uint64_t address, CodeFunction *function);
bool symbols_unwinds(Symbols *symbols, uint64_t address);
void symbols_list_functions(Symbols *symbols, GArray *functions);
void symbols_list_inlined(Symbols *symbols, uint64_t address, GArray *places);

/* The line that an instruction comes from. */
typedef struct Origin {
    uint64_t address;
    const char *file;
    int line;
    const char *directory; /* of the compilation, which these files' names may be relative to */
    const Scope *scope;    /* the innermost */
} Origin;

Origin symbols_origin(Symbols *symbols, uint64_t address);

/* Of Origin, with no scope: where the statements of that line of any file begin. */
GArray *symbols_statements(Symbols *symbols, int line);

/* Gives each file that the line tables name, perhaps several times. It must not call back here. */
typedef void (*FileSink)(void *context, const char *directory, const char *file);
void symbols_list_files(Symbols *symbols, FileSink sink, void *context);

/* What the bytes of a function are, from an address up to the end. */
typedef struct CodeKind {
    uint64_t end;
    bool is_code; /* else literals or a table */
    Isa isa;
} CodeKind;

CodeKind symbols_kind(Symbols *symbols, uint64_t address);
