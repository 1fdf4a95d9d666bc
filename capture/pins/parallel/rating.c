#include "capture/pins/parallel/rating.h"

#include <string.h>

#include "capture/pins/parallel/parallel.h"
#include "capture/tpiu/frame.h"

enum {
    SPARE_SYNCS = 10, /* kept, so that a port that only idles still scores a little */
    PART_SIZE = 16 * 1024,
    JUDGED_PARTS = 4,
    SAMPLE_SIZE = 320,
    TELLING_VALUES = 12, /* bytes with fewer different values may be padding */
};

static bool is_varied(const uint8_t *bytes, size_t size)
{
    bool seen[256] = {false};
    unsigned count = 0;
    for (size_t i = 0; i < size; seen[bytes[i++]] = true)
        count += !seen[bytes[i]];
    return count >= TELLING_VALUES;
}

/* Most wirings that are tried give garbage, and that takes the judge ten times as long as trace. */
int64_t judge_score(const Judge *judge, const uint8_t *bytes, size_t size)
{
    bool is_garbage = size >= 3 * SAMPLE_SIZE;
    for (unsigned third = 1; is_garbage && third <= 1 + (size > PART_SIZE / 4); third++) {
        const uint8_t *sample = bytes + size * third / 3 / FRAME_SIZE * FRAME_SIZE;
        is_garbage = is_varied(sample, SAMPLE_SIZE) &&
                     judge->score(judge->context, sample, SAMPLE_SIZE) <= 0;
    }
    return size && !is_garbage ? judge->score(judge->context, bytes, size) : 0;
}

bool bytes_are_synced(const uint8_t *bytes, size_t size)
{
    if (!size)
        return false;
    size_t whole = 0;
    size_t broken = 0;
    const uint8_t *end = bytes + size;
    const uint8_t *at = memmem(bytes, size, FULL_SYNC, FULL_SYNC_SIZE);
    for (const uint8_t *next; at && (next = memmem(at + FULL_SYNC_SIZE, end - at - FULL_SYNC_SIZE,
                                                   FULL_SYNC, FULL_SYNC_SIZE));
         at = next) {
        size_t length = next - at - FULL_SYNC_SIZE;
        for (at += FULL_SYNC_SIZE; at + 1 < next; at += 2)
            length -= at[0] == 0xFF && at[1] == 0x7F ? 2 : 0;
        whole += length % FRAME_SIZE == 0;
        broken += length % FRAME_SIZE != 0;
    }
    return whole >= 2 + 4 * broken;
}

static void drop_filler(GByteArray *array)
{
    uint8_t *bytes = array->data;
    size_t kept = 0;
    unsigned spare_syncs = SPARE_SYNCS;
    for (size_t at = 0; at < array->len;) {
        const uint8_t *here = bytes + at;
        size_t left = array->len - at;
        bool repeats =
            left >= 2 * FULL_SYNC_SIZE && memcmp(here, here + FULL_SYNC_SIZE, FULL_SYNC_SIZE) == 0;
        bool is_sync = repeats && memcmp(here, FULL_SYNC, FULL_SYNC_SIZE) == 0;
        if (is_sync && !spare_syncs) {
            at += FULL_SYNC_SIZE;
        } else if (repeats && !is_sync && left >= 2 * FRAME_SIZE &&
                   memcmp(here, here + FULL_SYNC_SIZE, 2 * FRAME_SIZE - FULL_SYNC_SIZE) == 0) {
            at += FRAME_SIZE;
        } else {
            spare_syncs -= is_sync;
            bytes[kept++] = bytes[at++];
        }
    }
    g_byte_array_set_size(array, kept);
}

Rating rate_bytes(GByteArray *bytes, const Judge *judge, size_t most_judged)
{
    Rating rating = {.synced = bytes_are_synced(bytes->data, bytes->len)};
    drop_filler(bytes);
    rating.size = bytes->len;
    size_t judged = MIN(bytes->len, most_judged);
    size_t parts = judged < bytes->len ? MAX(judged / PART_SIZE, 1) : 1;
    size_t stride = (bytes->len - judged / parts) / MAX(parts - 1, 1) / FRAME_SIZE * FRAME_SIZE;
    for (size_t part = 0; judged && part < parts; part++)
        rating.score += judge_score(judge, bytes->data + part * stride, judged / parts);
    rating.score = rating.score * bytes->len / (int64_t)MAX(judged, 1);
    return rating;
}

Rating rate_wiring(const Wiring *wiring, const Samples *samples, const Judge *judge)
{
    g_autoptr(GByteArray) bytes = parallel_decode(wiring, samples, judge);
    return rate_bytes(bytes, judge, JUDGED_PARTS * PART_SIZE);
}

static int64_t abstain(void *context G_GNUC_UNUSED, const uint8_t *bytes G_GNUC_UNUSED,
                       size_t size G_GNUC_UNUSED)
{
    return 0;
}

bool wiring_shows_syncs(const Wiring *wiring, const Samples *samples)
{
    g_autoptr(GByteArray) bytes = parallel_decode(wiring, samples, &(Judge){abstain, NULL});
    return bytes_are_synced(bytes->data, bytes->len);
}
