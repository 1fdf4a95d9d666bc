#include "capture/evidence.h"

#include "capture/tpiu/frame.h"

enum {
    STRETCH_SIZE = 16 * FRAME_SIZE,
    MOST_IDS_IN_STRETCH = 16,
};

typedef struct Evidence {
    const DeframerSink *scorer;
    GByteArray *streams[TRACE_ID_COUNT];
} Evidence;

static void collect(void *context, unsigned id, const uint8_t *bytes, size_t size)
{
    GByteArray **stream = &((Evidence *)context)->streams[id];
    *stream = g_byte_array_append(*stream ? *stream : g_byte_array_new(), bytes, size);
}

static void ignore_gap(void *context G_GNUC_UNUSED, GapReason reason G_GNUC_UNUSED,
                       uint64_t lost_bytes G_GNUC_UNUSED)
{
}

static int64_t score(void *context, int id, const uint8_t *bytes, size_t size)
{
    const DeframerSink *scorer = ((Evidence *)context)->scorer;
    return scorer->score(scorer->context, id, bytes, size);
}

/* Whether the even bytes or else the odd ones, read as a frame's, name only a few IDs. */
static bool names_few_ids(const uint8_t *bytes, size_t size)
{
    bool seen[2][256] = {{false}};
    unsigned ids[2] = {0};
    for (size_t at = 0; at < size; at++) {
        ids[at % 2] += bytes[at] & !seen[at % 2][bytes[at]];
        seen[at % 2][bytes[at]] = true;
    }
    return MIN(ids[0], ids[1]) <= MOST_IDS_IN_STRETCH;
}

/* Most wirings that are tried give garbage, in which the search for an alignment is slowest. */
static bool may_hold_frames(const uint8_t *bytes, size_t size)
{
    size_t stretch = MIN(size, STRETCH_SIZE);
    for (size_t at = 0; at < size; at += STRETCH_SIZE)
        if (names_few_ids(bytes + MIN(at, size - stretch), stretch))
            return true;
    return false;
}

static int64_t score_streams(const uint8_t *bytes, size_t size, const DeframerSink *scorer)
{
    Evidence evidence = {.scorer = scorer};
    g_autoptr(Deframer) deframer = deframer_new(
        &(DeframerOptions){.framing = FRAMING_TPIU},
        &(DeframerSink){.data = collect, .gap = ignore_gap, .score = score, .context = &evidence});
    deframer_feed(deframer, bytes, size);
    deframer_finish(deframer);
    int64_t total = 0;
    for (int id = 0; id < TRACE_ID_COUNT; id++) {
        g_autoptr(GByteArray) stream = evidence.streams[id];
        if (stream)
            total += score(&evidence, id, stream->data, stream->len);
    }
    return total;
}

/* Pins carry frames or bare trace. Detecting among all framings would take three times as long. */
int64_t framed_score(const uint8_t *bytes, size_t size, const DeframerSink *scorer)
{
    int64_t framed = may_hold_frames(bytes, size) ? score_streams(bytes, size, scorer) : 0;
    for (const uint8_t *at = bytes; (at = memmem(at, bytes + size - at, FULL_SYNC, FULL_SYNC_SIZE));
         at++)
        framed += FULL_SYNC_SIZE;
    int64_t unframed = scorer->score(scorer->context, -1, bytes, size);
    return MAX(framed, unframed);
}
