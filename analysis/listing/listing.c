#include "analysis/listing/listing.h"

enum {
    CACHE_SIZE = 8192,
};

typedef struct CachedInstruction {
    unsigned view;
    ListedInstruction instruction;
} CachedInstruction;

struct Listing {
    const Setup *setup;
    Context context;
    char *view_name;
    unsigned view;
    Disassembler *disassembler;
    CachedInstruction *cache; /* made at the first instruction, which many streams never have */
};

Listing *listing_new(void)
{
    return g_new0(Listing, 1);
}

void listing_free(Listing *listing)
{
    g_clear_pointer(&listing->disassembler, disassembler_free);
    g_free(listing->view_name);
    g_free(listing->cache);
    g_free(listing);
}

void listing_enter(Listing *listing, const Setup *setup, const Context *context)
{
    g_autofree char *old_name = listing->view_name;
    listing->view_name = code_map_view_name(setup->code, context);
    listing->view += listing->setup != setup || g_strcmp0(old_name, listing->view_name) != 0;
    if (listing->setup != setup)
        g_clear_pointer(&listing->disassembler, disassembler_free);
    listing->setup = setup;
    listing->context = *context;
}

unsigned listing_view(const Listing *listing)
{
    return listing->view;
}

SourcePlace listing_place(const Listing *listing, uint64_t address)
{
    return code_map_place(listing->setup->code, &listing->context, address);
}

const ListedInstruction *listing_instruction(Listing *listing, uint64_t address, Isa isa)
{
    if (!listing->cache)
        listing->cache = g_new0(CachedInstruction, CACHE_SIZE);
    CachedInstruction *cached = &listing->cache[address / (isa == ISA_T32 ? 2 : 4) % CACHE_SIZE];
    ListedInstruction *instruction = &cached->instruction;
    if (cached->view == listing->view && instruction->address == address && instruction->isa == isa)
        return instruction;

    if (!listing->disassembler)
        listing->disassembler = disassembler_new(unit_profile(&listing->setup->unit) == PROFILE_M);
    CodeReader reader = code_reader(listing->setup->code, &listing->context);
    uint32_t opcode = 0;
    code_read_opcode(&reader, address, isa, &opcode);
    cached->view = listing->view;
    *instruction = (ListedInstruction){
        .address = address,
        .opcode = opcode,
        .size = isa == ISA_T32 && opcode <= UINT16_MAX ? 2 : 4,
        .isa = isa,
        .place = listing_place(listing, address),
        .disassembly = disassemble(listing->disassembler, isa, address, opcode),
    };
    return instruction;
}
