#include "analysis/gdb/stub.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/formats/event_text.h"
#include "analysis/gdb/callers.h"
#include "analysis/gdb/commands.h"
#include "analysis/gdb/memory.h"
#include "base/log.h"

enum {
    /* In GDB's own numbering. */
    SIGNAL_NONE = 0,
    SIGNAL_INTERRUPT = 2,
    SIGNAL_TRAP = 5,

    FILLER_SPACING_US = 250000,
    FRAME_REACH = 1 << 20,
};

static const char DONE[] = "OK";
static const char REFUSED[] = "E01";

struct Stub {
    Vigil vigil;
    Progress patience; /* of the analysis */
    Travel *travel;
    Analysis *analysis;

    /* Of the present debugger. */
    Wire wire;
    GString *reply;
    Debugger debugger;
    bool has_unwinder;
    bool runs_one_core; /* as the last Hc packet asked */
    bool is_running;
    int64_t filler_due_us;
    bool has_left;
    bool is_killed;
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

static void answer(Stub *stub, const char *reply)
{
    g_string_assign(stub->reply, reply);
}

static void say(Stub *stub, const char *text)
{
    g_autoptr(GString) line = g_string_new(NULL);
    commands_append_line(line, "tracekeep: %s", text);
    wire_print(&stub->wire, line->str);
}

static unsigned current_thread(const Stub *stub)
{
    return travel_number(stub->travel, stub->travel->current);
}

static void answer_stop(Stub *stub, unsigned signal)
{
    g_string_printf(stub->reply, "T%02xthread:%x;", signal, current_thread(stub));
}

static void tell_gap(Stub *stub, const Halt *halt, Direction direction)
{
    g_autofree char *cause = event_text(&halt->gap);
    g_autofree char *text =
        g_strdup_printf("%s %s%s", direction == FORWARDS ? "next comes a" : "this follows a", cause,
                        halt->kind == HALT_GAP ? "; go on to cross it" : "");
    say(stub, text);
}

static void answer_halt(Stub *stub, const Halt *halt, Direction direction)
{
    static const char *const watches[TRAP_KIND_COUNT] = {
        [TRAP_WRITE] = "watch", [TRAP_READ] = "rwatch", [TRAP_ACCESS] = "awatch"};

    /* After a trap GDB would go on with a step that is not done, and so cross the gap. */
    answer_stop(stub, halt->kind == HALT_GAP ? SIGNAL_NONE : SIGNAL_TRAP);
    if (halt->kind >= HALT_GAP && halt->gap.type == EVENT_GAP)
        tell_gap(stub, halt, direction);
    if (halt->kind == HALT_END)
        g_string_append_printf(stub->reply, "replaylog:%s;",
                               direction == FORWARDS ? "end" : "begin");
    if (halt->kind == HALT_WATCHPOINT)
        g_string_append_printf(stub->reply, "%s:%" PRIx64 ";", watches[halt->watchpoint.kind],
                               halt->watchpoint.address);
}

/* An interrupt that came between two of GDB's steps holds for the next. */
static void resume(Stub *stub, Direction direction, bool is_step, bool all)
{
    g_autoptr(GError) error = NULL;
    Halt halt = {0};
    stub->is_running = true;
    if (!stub->wire.interrupted &&
        (is_step ? travel_step(stub->travel, direction, &halt, &error)
                 : travel_run(stub->travel, direction, all, &halt, &error))) {
        answer_halt(stub, &halt, direction);
    } else if (!error || error_is(error, ERROR_BUSY)) {
        answer_stop(stub, SIGNAL_INTERRUPT);
        stub->wire.interrupted = false;
    } else {
        say(stub, error->message);
        answer_stop(stub, SIGNAL_NONE);
    }
    stub->is_running = false;
}

/* NULL for "any" and "all", too. */
static Traveller *find_thread(const Stub *stub, const char *text)
{
    const GPtrArray *cores = stub->travel->cores;
    uint64_t number;
    return hex_take(&text, ';', &number) && number - 1 < cores->len ? cores->pdata[number - 1]
                                                                    : NULL;
}

static bool choose_thread(Stub *stub, const char *text)
{
    Traveller *core = find_thread(stub, text);
    if (core)
        stub->travel->current = core;
    return core != NULL;
}

static void on_forwards(Stub *stub, const char *packet)
{
    resume(stub, FORWARDS, g_ascii_tolower(*packet) == 's', !stub->runs_one_core);
}

static void on_backwards(Stub *stub, const char *packet)
{
    resume(stub, BACKWARDS, packet[1] == 's', !stub->runs_one_core);
}

static void on_actions(Stub *stub, const char *actions)
{
    const char *thread = actions + strcspn(actions, ":;");
    bool names_one = *thread == ':' && choose_thread(stub, thread + 1);
    if (*actions && strchr("cCsS", *actions))
        resume(stub, FORWARDS, g_ascii_tolower(*actions) == 's',
               !names_one || strchr(actions, ';'));
    else
        answer(stub, REFUSED);
}

static void on_set_thread(Stub *stub, const char *text)
{
    const char *thread = text + (*text != 0);
    bool names_one = choose_thread(stub, thread);
    if (*text == 'c')
        stub->runs_one_core = names_one;
    answer(stub,
           names_one || g_str_equal(thread, "0") || g_str_equal(thread, "-1") ? DONE : REFUSED);
}

static void on_thread_alive(Stub *stub, const char *text)
{
    answer(stub, find_thread(stub, text) ? DONE : REFUSED);
}

static void on_current_thread(Stub *stub, const char *text)
{
    if (!*text)
        g_string_printf(stub->reply, "QC%x", current_thread(stub));
}

static void on_list_threads(Stub *stub, const char *text G_GNUC_UNUSED)
{
    for (unsigned i = 0; i < stub->travel->cores->len; i++)
        g_string_append_printf(stub->reply, "%c%x", i ? ',' : 'm', i + 1);
}

static void on_describe_thread(Stub *stub, const char *text)
{
    const Traveller *core = find_thread(stub, text);
    if (!core) {
        answer(stub, REFUSED);
        return;
    }
    g_autofree char *name = stream_name(core->reel.stream);
    g_autoptr(GString) line = g_string_new(NULL);
    commands_append_line(line, "%.200s", name);
    hex_append(stub->reply, line->str, line->len - 1);
}

static void on_why_stopped(Stub *stub, const char *text G_GNUC_UNUSED)
{
    answer_stop(stub, SIGNAL_TRAP);
}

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
        answer(stub, REFUSED);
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
        answer(stub, REFUSED);
}

static void on_trap(Stub *stub, const char *packet)
{
    const char *text = packet + 1;
    uint64_t kind;
    Trap trap;
    answer(stub, REFUSED);
    if (!hex_take(&text, ',', &kind) || kind >= TRAP_KIND_COUNT ||
        !hex_take(&text, ',', &trap.address) || !hex_take(&text, ';', &trap.size))
        return;
    trap.kind = kind;
    if (trap.kind >= TRAP_WRITE && !stub->travel->has_data) {
        log_notice("watchpoint: the trace has no data addresses; delete it, or record ETMv3 data "
                   "trace");
        return;
    }
    if (*packet == 'z')
        traps_remove(&stub->travel->traps, trap);
    if (*packet == 'z' || traps_add(&stub->travel->traps, trap))
        answer(stub, DONE);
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
        answer(stub, REFUSED);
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
        say(stub, error->message);
    answer(stub, DONE);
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

typedef struct Handler {
    const char *prefix;
    void (*handle)(Stub *stub, const char *text);
    const char *reply; /* unless the handler gives another */
    bool takes_prefix; /* the handler gets the whole packet */
} Handler;

static const Handler handlers[] = {
    {"?", on_why_stopped, "", false},
    {"g", on_registers, "", false},
    {"p", on_register, "", false},
    {"m", on_memory, "", false},
    {"c", on_forwards, "", true},
    {"C", on_forwards, "", true},
    {"s", on_forwards, "", true},
    {"S", on_forwards, "", true},
    {"bc", on_backwards, "", true},
    {"bs", on_backwards, "", true},
    {"vCont?", NULL, "vCont;c;C;s;S", false},
    {"vCont;", on_actions, "", false},
    {"Z", on_trap, "", true},
    {"z", on_trap, "", true},
    {"H", on_set_thread, "", false},
    {"T", on_thread_alive, "", false},
    {"qC", on_current_thread, "", false},
    {"qfThreadInfo", on_list_threads, "", false},
    {"qsThreadInfo", NULL, "l", false},
    {"qThreadExtraInfo,", on_describe_thread, "", false},
    {"qSupported", on_supported, "", false},
    {"qXfer:features:read:target.xml:", on_description, "", false},
    {"qAttached", NULL, "1", false},
    {"qOffsets", on_symbols, "", false},
    {"qSymbol:", on_symbols, DONE, false},
    {"qRcmd,", on_monitor, "", false},
    {"QStartNoAckMode", on_no_acknowledgements, DONE, false},
    {"D", on_detach, DONE, false},
    {"vKill", on_kill, DONE, false},
    {"k", on_kill, "", false},

    /* The past cannot be changed. */
    {"G", NULL, REFUSED, false},
    {"P", NULL, REFUSED, false},
    {"M", NULL, REFUSED, false},
};

/* An empty reply says that the packet is not supported. */
static void handle(Stub *stub, const char *packet)
{
    answer(stub, "");
    stub->filler_due_us = g_get_monotonic_time() + FILLER_SPACING_US;
    for (const Handler *each = handlers; each < handlers + G_N_ELEMENTS(handlers); each++) {
        if (!g_str_has_prefix(packet, each->prefix))
            continue;
        answer(stub, each->reply);
        if (each->handle)
            each->handle(stub, packet + (each->takes_prefix ? 0 : strlen(each->prefix)));
        break;
    }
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
