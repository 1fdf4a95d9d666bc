/* Reading a user's file whole.
 * Threads: any. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* A copy of a user's file, which a rebuild cannot change under us. An empty one is an error. */
GBytes *file_load(const char *path, uint64_t size_limit, GError **error);
