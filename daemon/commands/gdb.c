/* The command that serves a recorded run to GDB, on standard input and output or on a port. */
#include <gio/gio.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "analysis/gdb/stub.h"
#include "base/log.h"
#include "daemon/input.h"
#include "daemon/meter.h"

enum {
    DEFAULT_PORT = 3333,
    FILLER_SPACING_US = 250000,
};

typedef struct Descriptors {
    Transport transport;
    int in;
    int out;
} Descriptors;

static gssize receive_bytes(Transport *transport, char *bytes, size_t size, bool waits)
{
    struct pollfd watched = {((Descriptors *)transport)->in, POLLIN, 0};
    if (poll(&watched, 1, waits ? -1 : 0) <= 0)
        return 0;
    ssize_t count = read(watched.fd, bytes, size);
    return count > 0 ? count : count < 0 && (errno == EINTR || errno == EAGAIN) ? 0 : -1;
}

/* A debugger that is gone shows at the next read. */
static void send_bytes(Transport *transport, const char *bytes, size_t size)
{
    struct pollfd watched = {((Descriptors *)transport)->out, POLLOUT, 0};
    while (size && poll(&watched, 1, -1)) {
        ssize_t count = write(watched.fd, bytes, size);
        if (count < 0 && errno != EINTR && errno != EAGAIN)
            return;
        bytes += MAX(count, 0);
        size -= MAX(count, 0);
    }
}

static Descriptors descriptors(int in, int out)
{
    return (Descriptors){{receive_bytes, send_bytes}, in, out};
}

static Stub *open_stub(Input *input, const Arguments *arguments, Goal goal, GError **error)
{
    if (!input_open(input, arguments, error))
        return NULL;
    g_auto(Meter) meter = meter_start("Searching");
    Timeline timeline = input_timeline(input);
    return stub_new(&timeline, &input->streams, goal, &meter.progress, error);
}

static void *keep_gdb_waiting(void *done)
{
    Descriptors standard = descriptors(STDIN_FILENO, STDOUT_FILENO);
    while (!g_async_queue_timeout_pop(done, FILLER_SPACING_US))
        send_bytes(&standard.transport, &(char){WIRE_FILLER}, 1);
    return NULL;
}

static bool serve_standard_streams(const Arguments *arguments, Goal goal, GError **error)
{
    if (isatty(STDIN_FILENO))
        return error_usage(error, "gdb: this speaks to GDB, not to a terminal; add --listen, or in "
                                  "GDB type: target remote | tracekeep gdb ...");
    if (g_str_equal(arguments->operand, "-"))
        return error_usage(error, "gdb: standard input is GDB's; name a file, or add --listen");

    /* GDB has asked already, and a large file takes longer to read than it would wait. */
    g_autoptr(GAsyncQueue) done = g_async_queue_new();
    GThread *filler = g_thread_new("filler", keep_gdb_waiting, done);
    g_auto(Input) input = {0};
    g_autoptr(Stub) stub = open_stub(&input, arguments, goal, error);
    g_async_queue_push(done, done);
    g_thread_join(filler);
    Descriptors standard = descriptors(STDIN_FILENO, STDOUT_FILENO);
    if (stub)
        stub_serve(stub, &standard.transport);
    return stub != NULL;
}

/* With no host, as in ":3333" or "3333", it is loopback. */
static GSocketAddress *resolve(const char *listen, GError **error)
{
    bool is_port = listen[strspn(listen, G_CSET_DIGITS)] == 0;
    g_autofree char *whole = g_strconcat(is_port          ? "127.0.0.1:"
                                         : *listen == ':' ? "127.0.0.1"
                                                          : "",
                                         listen, NULL);
    g_autoptr(GSocketConnectable) named = g_network_address_parse(whole, DEFAULT_PORT, NULL);
    g_autoptr(GSocketAddressEnumerator) addresses =
        named ? g_socket_connectable_enumerate(named) : NULL;
    GSocketAddress *address =
        addresses ? g_socket_address_enumerator_next(addresses, NULL, NULL) : NULL;
    if (!address)
        error_usage(error, "--listen %s: not a host and port; write it like 127.0.0.1:%d", listen,
                    DEFAULT_PORT);
    return address;
}

static bool serve_port(const Arguments *arguments, Goal goal, GError **error)
{
    const char *listen = arguments->server.listen;
    g_autoptr(GSocketAddress) address = resolve(listen, error);
    g_auto(Input) input = {0};
    g_autoptr(Stub) stub = address ? open_stub(&input, arguments, goal, error) : NULL;
    if (!stub)
        return false;
    g_autoptr(GSocketListener) listener = g_socket_listener_new();
    g_autoptr(GSocketAddress) bound = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_socket_listener_add_address(listener, address, G_SOCKET_TYPE_STREAM,
                                       G_SOCKET_PROTOCOL_TCP, NULL, &bound, &cause))
        return error_fail(error, "--listen %s: %s; choose another address or port", listen,
                          cause->message);
    if (!g_inet_address_get_is_loopback(
            g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(bound))))
        log_notice("--listen %s: whoever reaches it can read the code and trace; prefer loopback",
                   listen);
    g_autofree char *shown = g_socket_connectable_to_string(G_SOCKET_CONNECTABLE(bound));
    puts(shown);
    fflush(stdout);
    for (bool goes_on = true; goes_on;) {
        g_autoptr(GSocket) socket = g_socket_listener_accept_socket(listener, NULL, NULL, &cause);
        if (!socket)
            return error_fail(error, "--listen %s: %s; start it again", listen, cause->message);
        g_socket_set_option(socket, IPPROTO_TCP, TCP_NODELAY, true, NULL);
        Descriptors client = descriptors(g_socket_get_fd(socket), g_socket_get_fd(socket));
        goes_on = stub_serve(stub, &client.transport);
    }
    return true;
}

static bool run_gdb(const Arguments *arguments, GError **error)
{
    Goal goal = {GOAL_START, {0}};
    signal(SIGPIPE, SIG_IGN);
    return (!arguments->at || goal_parse("--at", arguments->at, &goal, error)) &&
           (arguments->server.listen ? serve_port : serve_standard_streams)(arguments, goal, error);
}

const Command gdb_command = {
    .name = "gdb",
    .operand = "FILE|NAME",
    .summary = "Let GDB step forwards and backwards through a recorded run",
    .example = "board --at fault --listen 127.0.0.1:3333",
    .option_sets = OPTIONS_INPUT | OPTIONS_TARGET,
    .options =
        (const Option[]){
            OPTION_TEXT("at", at, "PLACE",
                        "Begin at the start (the default), the end, the last fault or a position"),
            OPTION_TEXT("listen", server.listen, "HOST:PORT",
                        "Wait for GDB there, and not on standard input and output"),
            {0},
        },
    .run = run_gdb,
    .reads_archives = true,
};
