/* The bit patterns that show where a byte ends. A symbol is a byte whose low 1, 2 or 4 bits are
 * what a narrow port sent at one clock edge.
 * Threads: any; it keeps no state. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum Mark {
    MARK_FULL_SYNC, /* of the formatter: 31 ones, then a zero */
    MARK_A_SYNC,    /* of a source with no formatter: 47 zeros, then a one */
    MARK_COUNT,
} Mark;

enum {
    LONGEST_MARK = 6, /* bytes */
};

/* In bytes. */
unsigned mark_size(Mark mark);

/* The number of symbols up to the end of the first such mark, or 0 if there is none. */
size_t mark_find(Mark mark, const uint8_t *symbols, size_t count, unsigned width);

/*
 * The index of the first byte in whose middle a mark may end, or size. It reads LONGEST_MARK bytes
 * before the first, and up to 16 past the last.
 */
size_t mark_find_misplaced(const uint8_t *bytes, size_t size);
