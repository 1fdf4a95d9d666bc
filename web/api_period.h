/* The range parameters of the questions, as a period of all of a capture's streams.
 * Threads: that of the request's connection. */
#pragma once

#include "web/api.h"

/* By id and buffer. */
bool api_stream_choice(const Request *request, StreamChoice *choice, GError **error);

/* An offset may be a position, and a time may be one of the axis. */
bool api_period_parse(const Timeline *timeline, const PeriodText *text, Period *period,
                      GError **error);

/* By id, buffer, from, to, since, until and note. */
bool api_period(const Call *call, Period *period, GError **error);
