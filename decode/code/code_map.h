/* The images that one trace source sees.
 * Threads: one fills a CodeMap, and then any read it; one at a time for each CodeReader. */
#pragma once

#include "decode/code/symbols.h"

typedef struct CodeMap CodeMap;

CodeMap *code_map_new(void);
void code_map_free(CodeMap *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CodeMap, code_map_free)

/*
 * Where segments of one kind overlap, the image added first holds. An image is seen only in
 * contexts that do not differ from the known fields of its binding.
 */
void code_map_add(CodeMap *code, Image *image, const Context *binding);

bool code_map_is_empty(const CodeMap *code);

/* The first image's that has one, or NULL. */
const char *code_map_core_hint(const CodeMap *code);

/* Equal for contexts that see the same images. NULL when all do. */
char *code_map_view_name(const CodeMap *code, const Context *context);

/* No other map of this process has it, whereas its address can be used again. */
unsigned code_map_serial(const CodeMap *code);

/* Addresses that one segment of one image serves. */
typedef struct CodeRegion {
    Image *image;
    uint64_t first;
    uint64_t end;
    uint64_t shift; /* an address here, less the file's own for it */
} CodeRegion;

bool code_map_region(const CodeMap *code, const Context *context, uint64_t address,
                     CodeRegion *region);

SourcePlace code_map_place(const CodeMap *code, const Context *context, uint64_t address);

/* The function that holds the address. It reads no line table. */
bool code_map_function(const CodeMap *code, const Context *context, uint64_t address,
                       CodeFunction *function);

/* Whether an ELF file holds the address, and has no call frame information for it. */
bool code_map_lacks_frames(const CodeMap *code, const Context *context, uint64_t address);

/* Of CodeFunction: those of every image, at the addresses where they run. */
GArray *code_map_functions(const CodeMap *code);

/*
 * Of SourcePlace, innermost first: each function inlined at the address, and last the real one.
 * Each but the first has the line of its call. It is empty if nothing is known.
 */
GArray *code_map_inlined(const CodeMap *code, const Context *context, uint64_t address);

/* Reads code as one context sees it, and remembers the segment that it is in. */
typedef struct CodeReader {
    const CodeMap *code;
    const Context *context;
    ImageSegment segment;
} CodeReader;

static inline CodeReader code_reader(const CodeMap *code, const Context *context)
{
    return (CodeReader){.code = code, .context = context};
}

/* False also where an ELF file in view has a writable section, whichever image holds the byte. */
bool code_read_constant(CodeReader *reader, uint64_t address, uint8_t *byte);

bool code_read_halfword(CodeReader *reader, uint64_t address, uint16_t *halfword);

/* The opcode has the form that classify() takes. */
bool code_read_opcode(CodeReader *reader, uint64_t address, Isa isa, uint32_t *opcode);
