/* The HTTP server. Each connection has a thread of its own, so none can hold up another.
 * Threads: one binds, starts and frees it. */
#pragma once

#include "recorder/courier.h"
#include "recorder/orders.h"
#include "recorder/station.h"

/* As typed. All zeros is plain HTTP on 127.0.0.1:8421, with no token. */
typedef struct ServerOptions {
    char *listen;           /* ADDRESS[:PORT]; port 0 picks a free one */
    gboolean require_token; /* on loopback too */
    char *tls;              /* a PEM file; empty for the store's self-signed certificate */
    char **source_folders;  /* they must outlive the server */
} ServerOptions;

typedef struct Server Server;

/* What can be told without taking the port. */
bool server_check(const ServerOptions *options, GError **error);

/* Takes the port, and loads or makes the tokens and the certificate, but answers nothing yet. The
 * directory must outlive the server. */
Server *server_bind(const ServerOptions *options, const char *store_directory, GError **error);

/* They must outlive the server. */
typedef struct Services {
    Station *station;
    Orders *orders;
    Courier *courier; /* NULL if there is no archive */
    bool is_mirror;
} Services;

bool server_start(Server *server, const Services *services, GError **error);

const char *server_url(const Server *server);

void server_free(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_free)
