/* The four kinds of path that the server answers: the API, the page's files, health and metrics.
 * Threads: each connection's own, all at once. */
#pragma once

#include "web/request.h"

#define API_PREFIX "/api/v1/"

Reply route_api(const Request *request);
Reply route_asset(const Request *request);
Reply route_health(const Request *request);
Reply route_metrics(const Request *request);
