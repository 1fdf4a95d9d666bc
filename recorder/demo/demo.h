/* Replays a simulated board's trace through the real pipeline. docs/reference/simulator.md tells
 * its making.
 * Threads: the station's owner. */
#pragma once

#include "recorder/station.h"

#define DEMO_NAME "demo"

/* Of the options it uses the store and what to call at the end. */
bool demo_start(Station *station, const RecordingOptions *options, GError **error);
