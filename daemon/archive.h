/* The options that concern an archive.
 * Threads: the main thread. */
#pragma once

#include "daemon/command.h"
#include "storage/archive/sender.h"

/* They point into the arguments. */
bool archive_options_parse(const Arguments *arguments, SenderOptions *options, GError **error);

/* If the store is an archive's URL, replaces that by the directory of its mirror, refreshed. */
bool archive_resolve_store(Arguments *arguments, GError **error);
