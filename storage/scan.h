/* Reads the records of a pack. Each function gives an array of Record.
 * Threads: any, as far as the DiskFile allows. */
#pragma once

#include "storage/record.h"

/* Up to the first record that is not whole. With check, that includes a chunk's frame. */
GArray *scan_whole(DiskFile *file, int64_t pack, uint64_t from, uint64_t end, bool check);

/*
 * All of them, with a stand-in for each that is damaged: a chunk as the pack's table has it, or
 * else a gap. What is torn off the end of an unsealed pack is left out.
 */
GArray *scan_salvaging(DiskFile *file, int64_t pack, uint64_t end);
