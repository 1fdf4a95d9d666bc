#include "decode/code/disassembler.h"

#include <capstone.h>
#include <inttypes.h>

#include "base/library.h"
#include "base/log.h"
#include "decode/flow/classify.h"

#define CAPSTONE_FUNCTIONS(X) X(cs_close) X(cs_disasm) X(cs_free) X(cs_open)

static struct {
    CAPSTONE_FUNCTIONS(LIBRARY_POINTER)
} capstone;

struct Disassembler {
    csh handles[ISA_T32 + 1];
    bool has_capstone;
};

/* Newer instructions that Capstone 4 lacks, or takes for others. */
typedef struct Correction {
    Isa isa;
    uint32_t mask;
    uint32_t value;
    const char *text;
} Correction;

static const Correction corrections[] = {
    {ISA_T32, 0xFFFFFFFF, 0xE97FE97F, "sg"},     {ISA_T32, 0xFFFFFF87, 0x00004704, "bxns"},
    {ISA_T32, 0xFFFFFF87, 0x00004784, "blxns"},  {ISA_T32, 0xFFFF0000, 0xE89F0000, "clrm"},
    {ISA_T32, 0xFFF00FF0, 0xFB500F10, "bxaut"},  {ISA_T32, 0xFFFFF001, 0xF01FC001, "letp"},
    {ISA_T32, 0xFFCFF001, 0xF00FC001, "le"},     {ISA_T32, 0xFFF0F001, 0xF040C001, "wls"},
    {ISA_T32, 0xFFC0F001, 0xF000C001, "wlstp"},  {ISA_T32, 0xFFF0FFFF, 0xF040E001, "dls"},
    {ISA_A64, 0xFFFFFFFF, 0xD65F0BFF, "retaa"},  {ISA_A64, 0xFFFFFFFF, 0xD65F0FFF, "retab"},
    {ISA_A64, 0xFFFFFFFF, 0xD69F0BFF, "eretaa"}, {ISA_A64, 0xFFFFFFFF, 0xD69F0FFF, "eretab"},
};

static void *load_capstone(void *unused G_GNUC_UNUSED)
{
    static const char *const names[] = {CAPSTONE_FUNCTIONS(LIBRARY_NAME) NULL};
    g_autoptr(GError) error = NULL;
    if (library_load("libcapstone.so." G_STRINGIFY(CS_API_MAJOR), names, &capstone,
                     "install libcapstone, to see instructions as text", &error))
        return &capstone;
    log_notice("%s", error->message);
    return NULL;
}

Disassembler *disassembler_new(bool m_profile)
{
    static GOnce once = G_ONCE_INIT;
    Disassembler *disassembler = g_new0(Disassembler, 1);
    disassembler->has_capstone = g_once(&once, load_capstone, NULL);
    if (!disassembler->has_capstone)
        return disassembler;
    capstone.cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &disassembler->handles[ISA_A64]);
    capstone.cs_open(CS_ARCH_ARM, CS_MODE_ARM | CS_MODE_V8, &disassembler->handles[ISA_A32]);
    capstone.cs_open(CS_ARCH_ARM, CS_MODE_THUMB | CS_MODE_V8 | (m_profile ? CS_MODE_MCLASS : 0),
                     &disassembler->handles[ISA_T32]);
    return disassembler;
}

void disassembler_free(Disassembler *disassembler)
{
    for (Isa isa = ISA_A64; disassembler->has_capstone && isa <= ISA_T32; isa++)
        capstone.cs_close(&disassembler->handles[isa]);
    g_free(disassembler);
}

static bool correct(Isa isa, uint64_t address, uint32_t opcode, Disassembly *result)
{
    for (size_t i = 0; i < G_N_ELEMENTS(corrections); i++) {
        const Correction *row = &corrections[i];
        if (row->isa != isa || (opcode & row->mask) != row->value)
            continue;
        Instruction instruction = classify(isa, address, opcode);
        if (instruction.size == 2)
            g_snprintf(result->text, sizeof result->text, "%s r%u", row->text, opcode >> 3 & 15);
        else if (instruction.branch == BRANCH_JUMP && !instruction.indirect)
            g_snprintf(result->text, sizeof result->text, "%s #0x%" PRIx64, row->text,
                       instruction.target);
        else
            g_strlcpy(result->text, row->text, sizeof result->text);
        return true;
    }
    return false;
}

Disassembly disassemble(Disassembler *disassembler, Isa isa, uint64_t address, uint32_t opcode)
{
    Disassembly result;
    if (correct(isa, address, opcode, &result))
        return result;

    bool narrow = isa == ISA_T32 && opcode <= UINT16_MAX;
    bool swapped = isa == ISA_T32 && !narrow;
    uint32_t bytes = GUINT32_TO_LE(swapped ? opcode << 16 | opcode >> 16 : opcode);
    cs_insn *instruction;
    if (disassembler->has_capstone &&
        capstone.cs_disasm(disassembler->handles[isa], (const uint8_t *)&bytes, narrow ? 2 : 4,
                           address, 1, &instruction) == 1) {
        g_snprintf(result.text, sizeof result.text, "%s%s%s", instruction->mnemonic,
                   *instruction->op_str ? " " : "", instruction->op_str);
        capstone.cs_free(instruction, 1);
    } else {
        g_snprintf(result.text, sizeof result.text, ".inst 0x%0*x", narrow ? 4 : 8, opcode);
    }
    return result;
}
