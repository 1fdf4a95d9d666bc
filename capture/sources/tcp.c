/* A TCP server that sends trace, such as OpenOCD's, a J-Link's or Orbuculum's. */
#include "capture/source_driver.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

enum {
    CONNECT_TIMEOUT_S = 10,
    KEEPALIVE_IDLE_S = 10,
    KEEPALIVE_INTERVAL_S = 2,
};

static void *tcp_parse(const char *rest, GError **error)
{
    g_autoptr(GSocketConnectable) address = NULL;
    if (rest[0] == ':' && rest[1] != ':' && rest[1] != '/')
        address = g_network_address_parse(rest + 1, 0, NULL);
    if (address && g_network_address_get_port(G_NETWORK_ADDRESS(address)) != 0)
        return g_strdup(rest + 1);
    error_usage(error, "needs a host (in brackets for IPv6) and a port from 1 to 65535");
    return NULL;
}

static bool explain(const char *address, const GError *cause, GError **error)
{
    if (g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return true;
    if (g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_CONNECTION_REFUSED))
        return error_as(error, ERROR_NOT_FOUND,
                        "tcp:%s: connection refused; start the trace server or check the port",
                        address);
    return error_fail(error, "tcp:%s: %s; check the host name and the network", address,
                      cause->message);
}

/* A quiet target sends nothing, so only keep-alives tell it from a server that lost power. */
static void watch_peer(GSocket *socket)
{
    g_socket_set_keepalive(socket, TRUE);
    g_socket_set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_S, NULL);
    g_socket_set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_S, NULL);
}

static bool tcp_run(void *settings, Link *link, GError **error)
{
    const char *address = settings;
    g_autoptr(GSocketClient) client = g_socket_client_new();
    g_socket_client_set_enable_proxy(client, FALSE);
    g_socket_client_set_timeout(client, CONNECT_TIMEOUT_S);

    g_autoptr(GError) cause = NULL;
    g_autoptr(GSocketConnection) connection =
        g_socket_client_connect_to_host(client, address, 0, link->stop, &cause);
    if (!connection)
        return explain(address, cause, error);

    GSocket *socket = g_socket_connection_get_socket(connection);
    watch_peer(socket);
    link_connected(link, FRAMING_AUTO);
    if (link_read_descriptor(link, g_socket_get_fd(socket)) < 0)
        return error_fail(error, "tcp:%s: %s; check the trace server and the network", address,
                          g_strerror(errno));
    return true;
}

const SourceDriver tcp_driver = {
    .scheme = "tcp",
    .form = "tcp:HOST:PORT",
    .live = true,
    .parse = tcp_parse,
    .free = g_free,
    .run = tcp_run,
};
