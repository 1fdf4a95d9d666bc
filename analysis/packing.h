/* Numbers in as few bytes as they need, seven bits to each, for summaries and checkpoints.
 * Threads: one at a time for each GString and Unpacker. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

static inline void pack(GString *bytes, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(bytes, (char)(value | 0x80));
    g_string_append_c(bytes, (char)value);
}

static inline void pack_signed(GString *bytes, int64_t value)
{
    pack(bytes, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

static inline void pack_double(GString *bytes, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    pack(bytes, GUINT64_SWAP_LE_BE(bits)); /* round values end in zeros */
}

static inline void pack_bytes(GString *bytes, const void *data, size_t size)
{
    pack(bytes, size);
    g_string_append_len(bytes, data, (gssize)size);
}

/* Past its end it gives zeros and is failed, so that a reader asks once, when it is done. */
typedef struct Unpacker {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
} Unpacker;

static inline Unpacker unpacker(GBytes *bytes)
{
    size_t size;
    const uint8_t *data = g_bytes_get_data(bytes, &size);
    data = size ? data : (const uint8_t *)"";
    return (Unpacker){data, data + size, false};
}

static inline uint64_t unpack(Unpacker *from)
{
    uint64_t value = 0;
    for (unsigned shift = 0; from->at < from->end && shift < 64; shift += 7) {
        value |= (uint64_t)(*from->at & 0x7F) << shift;
        if (*from->at++ < 0x80)
            return value;
    }
    from->failed = true;
    return 0;
}

static inline int64_t unpack_signed(Unpacker *from)
{
    uint64_t value = unpack(from);
    return (int64_t)(value >> 1 ^ -(value & 1));
}

/* Later times would overflow sums. It is 73 years of nanoseconds. */
#define TIME_LIMIT (INT64_C(1) << 61)

/* An archive's bytes may be anyone's, whatever their checksum. */
static inline int64_t time_within_limit(uint64_t bits)
{
    return CLAMP((int64_t)bits, -TIME_LIMIT, TIME_LIMIT);
}

static inline int64_t unpack_time(Unpacker *from)
{
    return time_within_limit(unpack_signed(from));
}

static inline int64_t unpack_duration(Unpacker *from)
{
    return time_within_limit(unpack(from));
}

/* Each is a time, a rate or a sum of squares, and so neither negative nor endless. */
static inline double unpack_double(Unpacker *from)
{
    uint64_t swapped = unpack(from);
    uint64_t bits = GUINT64_SWAP_LE_BE(swapped);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value >= 0 && value < 0x1p200 ? value : 0;
}

static inline uint64_t unpack_below(Unpacker *from, uint64_t limit)
{
    uint64_t value = unpack(from);
    from->failed |= value >= limit;
    return value < limit ? value : 0;
}

/* Of things that each take a byte at least. */
static inline size_t unpack_count(Unpacker *from)
{
    return unpack_below(from, MAX(from->end - from->at, 1));
}

static inline const void *unpack_bytes(Unpacker *from, size_t *size)
{
    *size = unpack(from);
    if (*size > (size_t)(from->end - from->at)) {
        from->failed = true;
        *size = 0;
    }
    from->at += *size;
    return from->at - *size;
}
