/* The packets that ask for a core's registers and memory. */
#include <string.h>

#include "analysis/gdb/callers.h"
#include "analysis/gdb/memory.h"
#include "analysis/gdb/packets.h"

enum {
    FRAME_REACH = 1 << 20,
};

static Registers current_registers(const Stub *stub)
{
    return registers_at(&stub->travel->current->head, stub->travel->machine, stub->debugger);
}

static void on_registers(Stub *stub, const char *text G_GNUC_UNUSED)
{
    Registers registers = current_registers(stub);
    for (unsigned i = 0; registers_append(&registers, i, stub->reply);)
        i++;
}

static void on_register(Stub *stub, const char *text)
{
    uint64_t number;
    Registers registers = current_registers(stub);
    if (!hex_take(&text, 0, &number) || number > machine_register_count(registers.machine)) {
        stub_answer(stub, REFUSED);
    } else if (!registers_append(&registers, number, stub->reply)) {
        CallerRegister callers = callers_register(stub->analysis, &stub->travel->current->head);
        hex_append(stub->reply, &callers, sizeof callers);
        stub->has_unwinder = true;
    }
}

/* GDB cuts an address to the size of the core's. */
static bool is_in_frame(const Stub *stub, uint64_t address)
{
    uint64_t distance = address - CALLER_FRAME_BASE + FRAME_REACH;
    bool is_wide = stub->travel->machine.architecture == ARCHITECTURE_A64;
    return stub->has_unwinder && (is_wide ? distance : (uint32_t)distance) / 2 < FRAME_REACH;
}

static void on_memory(Stub *stub, const char *text)
{
    uint64_t address;
    uint64_t wanted = 0;
    uint8_t bytes[MEMORY_READ_LIMIT];
    size_t size = hex_take(&text, ',', &address) && hex_take(&text, 0, &wanted)
                      ? MIN(wanted, sizeof bytes)
                      : 0;
    if (size && !is_in_frame(stub, address) &&
        memory_read(&stub->travel->current->head, stub->travel->machine.big_endian, address, bytes,
                    &size, NULL) &&
        size)
        hex_append(stub->reply, bytes, size);
    else
        stub_answer(stub, REFUSED);
}

static void on_description(Stub *stub, const char *text)
{
    g_autofree char *xml = machine_description(stub->travel->machine);
    size_t length = strlen(xml);
    stub->debugger.has_description = true;
    uint64_t offset;
    uint64_t size;
    if (hex_take(&text, ',', &offset) && hex_take(&text, 0, &size) && offset <= length)
        g_string_printf(stub->reply, "%c%.*s", size < length - offset ? 'm' : 'l',
                        (int)MIN(size, length), xml + offset);
    else
        stub_answer(stub, REFUSED);
}

const Handler state_handlers[] = {
    {"g", on_registers, "", false},
    {"p", on_register, "", false},
    {"m", on_memory, "", false},
    {"qXfer:features:read:target.xml:", on_description, "", false},

    /* The past cannot be changed. */
    {"G", NULL, REFUSED, false},
    {"P", NULL, REFUSED, false},
    {"M", NULL, REFUSED, false},
    {0},
};
