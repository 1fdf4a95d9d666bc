/* One client of the relay: a bounded backlog, and a thread that encodes and sends it.
 * Threads: one at a time for each client, beside its own; offer from a recording thread. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    RELAY_ALL_IDS = -1, /* as OrbFlow */
};

typedef struct RelayClient RelayClient;

RelayClient *relay_client_new(GSocketConnection *connection, int id, unsigned port);
const char *relay_client_name(const RelayClient *client);

bool relay_client_wants(const RelayClient *client, unsigned id);

/* Never waits. A client whose backlog is full is disconnected, so that its stream has no hole. */
void relay_client_offer(RelayClient *client, unsigned id, GBytes *bytes);

bool relay_client_is_gone(RelayClient *client);
bool relay_client_has_hung_up(RelayClient *client);

/* Sends the backlog until the monotonic deadline, disconnects, and frees the client. */
void relay_client_finish(RelayClient *client, int64_t deadline_us);
