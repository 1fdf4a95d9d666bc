/* The loops that the vector kernels share. The including file defines VECTOR_TARGET, VECTOR_INLINE,
 * PACK_SYMBOLS, Group, changed_bytes, store_offsets, group_load, group_store and pack_step.
 * Threads: any; it keeps no state. */
#pragma once

enum {
    EDGE_STEP = 64, /* bytes */
    GROUP = 8,      /* words */
    WATCH_STEP = 8, /* vectors */
};

/* For each set of words of a group, their indexes, lowest first. */
#define HAS(set, i) ((set) >> (i)&1)
#define PLACE(set, i) \
    ((uint64_t)(HAS(set, i) * (i)) << 8 * __builtin_popcount((set) & ((1 << (i)) - 1)))
#define ORDER(s)                                                                         \
    (PLACE(s, 1) | PLACE(s, 2) | PLACE(s, 3) | PLACE(s, 4) | PLACE(s, 5) | PLACE(s, 6) | \
     PLACE(s, 7))
#define ORDERS_4(s) ORDER(s), ORDER((s) + 1), ORDER((s) + 2), ORDER((s) + 3)
#define ORDERS_16(s) ORDERS_4(s), ORDERS_4((s) + 4), ORDERS_4((s) + 8), ORDERS_4((s) + 12)
#define ORDERS_64(s) ORDERS_16(s), ORDERS_16((s) + 16), ORDERS_16((s) + 32), ORDERS_16((s) + 48)
static const uint64_t orders[256] = {ORDERS_64(0), ORDERS_64(64), ORDERS_64(128), ORDERS_64(192)};

/* Eight offsets at once, with no branch: best where the edges are dense. */
VECTOR_INLINE void list_dense(uint64_t edges, size_t base, uint16_t *out)
{
#pragma GCC unroll 8
    for (unsigned bit = 0; bit < 64; bit += 8) {
        unsigned set = edges >> bit & 0xFF;
        store_offsets(orders[set], base + bit, out);
        out += __builtin_popcount(set);
    }
}

/* Four offsets a round, wanted or not, so that the branch is predictable. */
VECTOR_INLINE void list_sparse(uint64_t edges, size_t base, uint16_t *out)
{
    do {
#pragma GCC unroll 4
        for (unsigned i = 0; i < 4; i++, edges &= edges - 1)
            *out++ = base + __builtin_ctzll(edges | UINT64_C(1) << 63);
    } while (edges);
}

VECTOR_TARGET static size_t find_edges(const uint8_t *samples, size_t size, unsigned unit_size,
                                       unsigned clock, uint16_t *offsets)
{
    unsigned step = EDGE_STEP / unit_size * unit_size;
    uint64_t starts = 0;
    for (unsigned at = 0; at < step; at += unit_size)
        starts |= UINT64_C(1) << at;
    size_t count = 0;
    size_t at = 0;
    for (; at + EDGE_STEP <= size; at += step) {
        uint64_t edges = changed_bytes(samples + at, unit_size, clock % 8) >> clock / 8 & starts;
        if (unit_size <= 2)
            list_dense(edges, at, offsets + count);
        else
            list_sparse(edges, at, offsets + count);
        count += __builtin_popcountll(edges);
    }
    size_t rest =
        pin_kernels_scalar.find_edges(samples + at, size - at, unit_size, clock, offsets + count);
    for (; rest; rest--)
        offsets[count++] += at;
    return count;
}

VECTOR_INLINE size_t sift_width(const uint8_t *words, size_t count, unsigned width, uint8_t *out,
                                size_t *kept)
{
    size_t used = 0;
    size_t total = 0;
    for (; used + GROUP <= count; used += GROUP, words += GROUP * port_ctl_word_size(width)) {
        Group group = group_load(words, width);
        if (group.ctl & ~group.first_pin)
            break;
        unsigned keep = group.ctl ^ 0xFF;
        group_store(group, orders[keep], width, out + total * port_data_size(width));
        total += __builtin_popcount(keep);
    }
    used += pin_kernels_scalar.sift(words, count - used, width, out + total * port_data_size(width),
                                    kept);
    *kept += total;
    return used;
}

VECTOR_TARGET static size_t sift(const uint8_t *words, size_t count, unsigned width, uint8_t *out,
                                 size_t *kept)
{
    switch (width) {
    case 1:
        return sift_width(words, count, 1, out, kept);
    case 2:
        return sift_width(words, count, 2, out, kept);
    case 4:
        return sift_width(words, count, 4, out, kept);
    case 8:
        return sift_width(words, count, 8, out, kept);
    case 16:
        return sift_width(words, count, 16, out, kept);
    default:
        return sift_width(words, count, 32, out, kept);
    }
}

typedef uint64_t Lanes __attribute__((vector_size(32), aligned(1), may_alias));

VECTOR_TARGET static size_t count_usual(const uint8_t *words, size_t count, unsigned width,
                                        Pattern usual)
{
    unsigned size = port_ctl_word_size(width);
    uint64_t word_bits = UINT64_MAX >> (64 - 8 * size);
    uint64_t first_pins = UINT64_MAX / word_bits;
    uint64_t mask = (usual.mask & word_bits) * first_pins;
    uint64_t value = (usual.value & word_bits) * first_pins;
    size_t step = WATCH_STEP * sizeof(Lanes) / size;
    size_t used = 0;
    for (; used + step <= count; used += step) {
        const Lanes *lanes = (const Lanes *)(words + used * size);
        Lanes changes = {0};
        Lanes triggers = {0};
#pragma GCC unroll 8
        for (unsigned i = 0; i < WATCH_STEP; i++) {
            changes |= lanes[i] ^ value;
            triggers |= lanes[i] >> width & ~lanes[i];
        }
        Lanes odd = (changes & mask) | (triggers & first_pins);
        if (odd[0] | odd[1] | odd[2] | odd[3])
            break;
    }
    return used + pin_kernels_scalar.count_usual(words + used * size, count - used, width, usual);
}

VECTOR_TARGET static void pack(const uint8_t *symbols, size_t size, unsigned width, uint8_t *out)
{
    size_t step = PACK_SYMBOLS / 8 * width;
    for (; size >= step; size -= step, out += step, symbols += PACK_SYMBOLS)
        pack_step(symbols, width, out);
    pin_kernels_scalar.pack(symbols, size, width, out);
}
