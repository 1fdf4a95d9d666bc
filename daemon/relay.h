/* Serves a recording on loopback as Orbuculum does: OrbFlow for all IDs, and a port for one ID.
 * Threads: the main thread; its Tap is called from the recording threads. */
#pragma once

#include "base/error.h"
#include "recorder/tap.h"

typedef struct Relay Relay;

/*
 * Takes the values of --orbflow-port (NULL for none, empty for the default) and of --id-port. It
 * serves that source, or with NULL the first that sends. Clients are accepted in the main loop.
 */
Relay *relay_new(const char *orbflow_port, char **id_ports, const char *source, GError **error);

/* Those values, without taking the ports. */
bool relay_check(const char *orbflow_port, char **id_ports, GError **error);

Tap relay_tap(Relay *relay);

/* After the recordings have ended. Clients get a moment to read the rest. */
void relay_free(Relay *relay);
