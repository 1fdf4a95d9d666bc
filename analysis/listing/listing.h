/* Turns ranges into single instructions, with their names, lines and disassembly.
 * Threads: one at a time for each Listing. */
#pragma once

#include "analysis/trace.h"
#include "decode/code/disassembler.h"

typedef struct ListedInstruction {
    uint64_t address;
    uint32_t opcode;
    uint8_t size;
    uint8_t isa;
    SourcePlace place;
    Disassembly disassembly;
} ListedInstruction;

typedef struct Listing Listing;

Listing *listing_new(void);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

/* Call it as the span or the context changes, since they choose the images. */
void listing_enter(Listing *listing, const Setup *setup, const Context *context);

/* Changes whenever an address may come to mean other code. */
unsigned listing_view(const Listing *listing);

SourcePlace listing_place(const Listing *listing, uint64_t address);

/* For an address in a range that was decoded. The result lasts until the next call. */
const ListedInstruction *listing_instruction(Listing *listing, uint64_t address, Isa isa);
