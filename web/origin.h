/* Tells our own page and scripts from other sites that are open in the user's browser.
 * Threads: that of the request's connection; origin_parse_address from any. */
#pragma once

#include <gio/gio.h>

#include "web/request.h"

/* HOST[:PORT] as an address, or NULL. No name but localhost is known, and none is looked up. */
GInetSocketAddress *origin_parse_address(const char *text, uint16_t default_port);

/* Another site can point its own name at 127.0.0.1, but cannot change the Host header. */
bool origin_host_is_loopback(const Request *request);

/* Why the request may come from another site, as a message; NULL if it cannot. */
const char *origin_doubt(const Request *request, bool tls);
