/* The inner loops of the parallel receiver. All sets give the same results. Needs no GLib.
 * Threads: any; it keeps no state. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    PIN_KERNEL_SLACK = 32, /* how many elements past its results a kernel may scribble */
};

/* The words whose bits under the mask are those of the value. */
typedef struct Pattern {
    uint64_t mask;
    uint64_t value;
} Pattern;

typedef struct PinKernels {
    /*
     * Lists the byte offsets of the samples whose clock bit differs from that of the sample before,
     * and returns their number. It reads the sample before the first. size is at most 65536.
     */
    size_t (*find_edges)(const uint8_t *samples, size_t size, unsigned unit_size, unsigned clock,
                         uint16_t *offsets);

    /*
     * Copies the TRACEDATA bytes of words with TRACECTL, leaving out idle words. Stops before a
     * trigger. Returns the number of words used, and sets *kept.
     */
    size_t (*sift)(const uint8_t *words, size_t count, unsigned width, uint8_t *out, size_t *kept);

    /* The number of words with TRACECTL before the first trigger, or the first that is not so. */
    size_t (*count_usual)(const uint8_t *words, size_t count, unsigned width, Pattern usual);

    /* Makes size bytes from the low 1, 2 or 4 bits of each symbol. */
    void (*pack)(const uint8_t *symbols, size_t size, unsigned width, uint8_t *out);
} PinKernels;

extern const PinKernels pin_kernels_scalar;
extern const PinKernels pin_kernels_avx2; /* x86-64 only */
extern const PinKernels pin_kernels_neon; /* AArch64 only */

/* The fastest that this processor runs. */
const PinKernels *pin_kernels_best(void);

/* The bytes that TRACEDATA takes in a word. */
static inline unsigned port_data_size(unsigned width)
{
    return (width + 7) / 8;
}

/* The bytes of a word with TRACECTL. */
static inline unsigned port_ctl_word_size(unsigned width)
{
    return width < 8 ? 1 : width / 4;
}

static inline uint64_t port_word_at(const uint8_t *word, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)word[i] << 8 * i;
    return value;
}
