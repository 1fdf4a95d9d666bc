/* A debugger's session: its greeting, its monitor commands and its end. */
#include "analysis/gdb/stub.h"

#include <string.h>

#include "analysis/gdb/commands.h"
#include "analysis/gdb/packets.h"

enum {
    FILLER_SPACING_US = 250000,
};

/* GDB waits without end for a running core, but only for seconds for any other answer. */
static bool is_interrupted(Vigil *vigil)
{
    Stub *stub = (Stub *)vigil;
    Wire *wire = &stub->wire;
    if (!wire->transport)
        return false;
    wire_poll(wire);
    if (!stub->is_running && g_get_monotonic_time() >= stub->filler_due_us) {
        wire->transport->send(wire->transport, &(char){WIRE_FILLER}, 1);
        stub->filler_due_us = g_get_monotonic_time() + FILLER_SPACING_US;
    }
    return (wire->ended && !wire->received->len) || (stub->is_running && wire->interrupted);
}

static void keep_waiting(Progress *progress)
{
    is_interrupted(&((Stub *)((char *)progress - offsetof(Stub, patience)))->vigil);
}

void stub_answer(Stub *stub, const char *reply)
{
    g_string_assign(stub->reply, reply);
}

void stub_say(Stub *stub, const char *text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    commands_append_line(line, "tracekeep: %s", text);
    wire_print(&stub->wire, line->str);
}

static void on_monitor(Stub *stub, const char *text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (; g_ascii_isxdigit(text[0]) && g_ascii_isxdigit(text[1]); text += 2)
        g_string_append_c(
            line, (char)(g_ascii_xdigit_value(text[0]) * 16 + g_ascii_xdigit_value(text[1])));
    g_autoptr(GString) printed = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    if (commands_run(stub->travel, stub->analysis, line->str, printed, &error))
        wire_print(&stub->wire, printed->str);
    else
        stub_say(stub, error->message);
    stub_answer(stub, DONE);
}

static void on_supported(Stub *stub, const char *text G_GNUC_UNUSED)
{
    g_string_printf(stub->reply,
                    "PacketSize=%x;QStartNoAckMode+;qXfer:features:read+;vContSupported+;"
                    "ReverseStep+;ReverseContinue+",
                    WIRE_PACKET_LIMIT);
}

/* GDB asks these only if it has a file. */
static void on_symbols(Stub *stub, const char *text G_GNUC_UNUSED)
{
    stub->debugger.has_symbols = true;
}

static void on_no_acknowledgements(Stub *stub, const char *text G_GNUC_UNUSED)
{
    stub->wire.acknowledges = false;
}

static void on_detach(Stub *stub, const char *text G_GNUC_UNUSED)
{
    stub->has_left = true;
}

static void on_kill(Stub *stub, const char *text G_GNUC_UNUSED)
{
    stub->has_left = stub->is_killed = true;
}

static const Handler session_handlers[] = {
    {"qSupported", on_supported, "", false},
    {"qAttached", NULL, "1", false},
    {"qOffsets", on_symbols, "", false},
    {"qSymbol:", on_symbols, DONE, false},
    {"qRcmd,", on_monitor, "", false},
    {"QStartNoAckMode", on_no_acknowledgements, DONE, false},
    {"D", on_detach, DONE, false},
    {"vKill", on_kill, DONE, false},
    {"k", on_kill, "", false},
    {0},
};

static const Handler *find_handler(const char *packet)
{
    const Handler *const tables[] = {state_handlers, motion_handlers, session_handlers};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        for (const Handler *each = tables[i]; each->prefix; each++)
            if (g_str_has_prefix(packet, each->prefix))
                return each;
    return NULL;
}

/* An empty reply says that the packet is not supported. */
static void handle(Stub *stub, const char *packet)
{
    const Handler *handler = find_handler(packet);
    stub_answer(stub, handler ? handler->reply : "");
    stub->filler_due_us = g_get_monotonic_time() + FILLER_SPACING_US;
    if (handler && handler->handle)
        handler->handle(stub, packet + (handler->takes_prefix ? 0 : strlen(handler->prefix)));
    if (*packet != 'k')
        wire_send(&stub->wire, stub->reply->str);
}

bool stub_serve(Stub *stub, Transport *transport)
{
    stub->wire = wire_new(transport);
    stub->debugger = (Debugger){0};
    stub->has_left = stub->has_unwinder = stub->runs_one_core = false;
    for (char *packet; !stub->has_left && (packet = wire_receive(&stub->wire)); g_free(packet))
        handle(stub, packet);
    wire_clear(&stub->wire);
    stub->wire = (Wire){0};
    traps_clear(&stub->travel->traps);
    stub->travel->traps = traps_new();
    return !stub->is_killed;
}

Stub *stub_new(const Timeline *timeline, const StreamChoice *choice, Goal goal, Progress *progress,
               GError **error)
{
    g_autoptr(Stub) stub = g_new0(Stub, 1);
    stub->vigil = (Vigil){is_interrupted, progress};
    stub->reply = g_string_new(NULL);
    stub->travel = travel_new(timeline->trace, choice, &stub->vigil, error);
    if (!stub->travel || (goal.kind != GOAL_START && !travel_goto(stub->travel, goal, error)))
        return NULL;
    stub->vigil.progress = NULL;
    stub->patience.show = keep_waiting;
    stub->analysis = analysis_open(timeline, &stub->patience);
    return g_steal_pointer(&stub);
}

void stub_free(Stub *stub)
{
    g_clear_pointer(&stub->analysis, analysis_close);
    g_clear_pointer(&stub->travel, travel_free);
    g_string_free(stub->reply, true);
    g_free(stub);
}
