/* Room on the store's disk for what is too large for memory: uploads and exports.
 * Threads: any. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Refuses what would leave recordings too little. "what" begins the message. */
bool scratch_check_room(const char *store_directory, const char *what, uint64_t size,
                        GError **error);

/* A file with no name, which is gone once it is closed. Gives -1 if it fails. */
int scratch_open(const char *store_directory, GError **error);

bool scratch_write(int descriptor, const void *bytes, size_t size, GError **error);

/* Of the whole file. The bytes outlast the descriptor and the name. */
GBytes *scratch_map(int descriptor, GError **error);
