/*
 * The loop that the vector kernels share. The including file first defines VECTOR_INLINE, the
 * 16-byte type Vector, and:
 *
 *   vector_load(bytes)
 *   vector_apply_flags(frame)           each even byte with its flag as bit 0
 *   vector_odd_mask(vector)             bit n says that byte n is odd
 *   vector_equal_mask(vector, value)    bit n says that byte n has that value
 *   vector_store_from(out, vector, n)   16 bytes, of which the first is the vector's byte n
 *   vector_copy_plain(out, in, count)   up to count frames that hold no ID; returns how many
 *
 * Threads: one at a time for each Router.
 */
#pragma once

#include "capture/tpiu/kernel.h"

enum {
    EVEN_BYTES = 0x5555,
    DATA_BYTES = 0x7FFF,
};

/* Whether the byte after the ID at that place still belongs to the ID before. */
VECTOR_INLINE unsigned is_delayed(const uint8_t *frame, unsigned at)
{
    return ((frame[FRAME_SLOTS] & 0x7F) >> (at / 2)) & 1;
}

/* Whether the frame is an ordinary one. If so, notes the places of its IDs. */
VECTOR_INLINE bool admit(Router *router, const uint8_t *frame, Vector data, unsigned id_mask,
                         unsigned id)
{
    unsigned padding = id == ID_PADDING ? DATA_BYTES : 0;
    unsigned places = 0;
    for (unsigned rest = id_mask; rest; rest &= rest - 1) {
        unsigned at = __builtin_ctz(rest);
        unsigned next = frame[at] >> 1;
        if (!router->cursors[next])
            return false;
        unsigned owned = DATA_BYTES << (at + 1 + is_delayed(frame, at));
        padding = next == ID_PADDING ? padding | owned : padding & ~owned;
        places |= (unsigned)(next != ID_PADDING) << at;
    }
    unsigned dirty = padding & DATA_BYTES & ~id_mask & ~vector_equal_mask(data, 0);
    if ((router->strict && (dirty | frame_has_stray_flag(frame))) || places & router->odd_places)
        return false;
    router->places_seen |= places;
    return true;
}

/* Each store is a whole vector; the cursor moves only past the bytes that count. */
VECTOR_INLINE uint8_t *scatter(Router *router, const uint8_t *frame, Vector data, unsigned id_mask,
                               unsigned *id, uint8_t *out)
{
    unsigned start = 0;
    for (; id_mask; id_mask &= id_mask - 1) {
        unsigned at = __builtin_ctz(id_mask);
        unsigned delayed = is_delayed(frame, at);
        vector_store_from(out, data, start);
        out += at - start;
        *out = frame[at + 1];
        router->cursors[*id] = out + delayed;
        *id = frame[at] >> 1;
        out = router->cursors[*id];
        start = at + 1 + delayed;
    }
    vector_store_from(out, data, start);
    return out + FRAME_SLOTS - start;
}

/* Whether the next 16 bytes are a frame as they stand. In doubt, token_read decides. */
VECTOR_INLINE bool is_bare_frame(const uint8_t *in, size_t size)
{
    return size >= FRAME_SLOTS + FULL_SYNC_SIZE &&
           !is_full_sync(in + FRAME_SLOTS, FULL_SYNC_SIZE) &&
           !(vector_equal_mask(vector_load(in), 0xFF) & EVEN_BYTES);
}

VECTOR_INLINE size_t kernel_vector(Router *router, const uint8_t *bytes, size_t size)
{
    const uint8_t *in = bytes;
    const uint8_t *end = bytes + size;
    unsigned id = router->id;
    uint8_t *out = router->cursors[id];
    bool after_sync = router->after_sync;
    size_t frames = 0;
    size_t syncs = 0;
    for (;;) {
        if (!after_sync && id != ID_PADDING) {
            size_t count = vector_copy_plain(out, in, (size_t)(end - in) / FRAME_SIZE);
            in += count * FRAME_SIZE;
            out += count * FRAME_SLOTS;
            frames += count;
        }
        for (; is_full_sync(in, end - in); in += FULL_SYNC_SIZE) {
            after_sync = true;
            syncs++;
        }

        Token token;
        const uint8_t *frame = in;
        size_t step = FRAME_SIZE;
        if (!is_bare_frame(in, end - in)) {
            token_read(&token, in, end - in, after_sync);
            if (token.kind == TOKEN_SYNC) {
                in += token.size - FULL_SYNC_SIZE;
                continue;
            }
            if (token.kind != TOKEN_FRAME)
                break;
            frame = token.frame;
            step = token.size;
        }

        Vector raw = vector_load(frame);
        Vector data = vector_apply_flags(raw);
        unsigned id_mask = vector_odd_mask(raw) & EVEN_BYTES;
        if ((id_mask || id == ID_PADDING) && !admit(router, frame, data, id_mask, id))
            break;
        out = scatter(router, frame, data, id_mask, &id, out);
        in += step;
        after_sync = false;
        frames++;
    }
    router->cursors[id] = out;
    router->id = id;
    router->after_sync = after_sync;
    router->frames += frames;
    router->syncs += syncs;
    return in - bytes;
}
