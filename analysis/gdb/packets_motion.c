/* The packets that choose cores, move them, and say where they must stop. */
#include <inttypes.h>
#include <string.h>

#include "analysis/formats/event_text.h"
#include "analysis/gdb/commands.h"
#include "analysis/gdb/packets.h"
#include "base/log.h"

/* In GDB's own numbering. */
enum {
    SIGNAL_NONE = 0,
    SIGNAL_INTERRUPT = 2,
    SIGNAL_TRAP = 5,
};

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
    stub_say(stub, text);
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
        stub_say(stub, error->message);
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
        stub_answer(stub, REFUSED);
}

static void on_set_thread(Stub *stub, const char *text)
{
    const char *thread = text + (*text != 0);
    bool names_one = choose_thread(stub, thread);
    if (*text == 'c')
        stub->runs_one_core = names_one;
    stub_answer(stub, names_one || g_str_equal(thread, "0") || g_str_equal(thread, "-1") ? DONE
                                                                                         : REFUSED);
}

static void on_thread_alive(Stub *stub, const char *text)
{
    stub_answer(stub, find_thread(stub, text) ? DONE : REFUSED);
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
        stub_answer(stub, REFUSED);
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

static void on_trap(Stub *stub, const char *packet)
{
    const char *text = packet + 1;
    uint64_t kind;
    Trap trap;
    stub_answer(stub, REFUSED);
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
        stub_answer(stub, DONE);
}

const Handler motion_handlers[] = {
    {"?", on_why_stopped, "", false},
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
    {0},
};
