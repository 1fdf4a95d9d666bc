#include "capture/pins/parallel/readings.h"

#include "capture/pins/parallel/port.h"

enum {
    MOST_WORDS = 64 * 1024,
    REPEAT_WORDS = 128, /* whole frames at any width */
    BLOCK_SAMPLES = 64 * 1024,
    EYE_EDGES = 256 * 1024,
    GATHERED_WORDS = 128,
    FEW_TRIGGERS = 8,
    EVIDENT_CYCLES = 32,
};

/* Returns false when there is no room for more. */
static bool add_word(Readings *readings, uint64_t word)
{
    GArray *words = readings->words;
    word &= readings->channels;
    g_array_append_val(words, word);
    if (words->len % REPEAT_WORDS == 0 && words->len > REPEAT_WORDS) {
        const uint64_t *last = &g_array_index(words, uint64_t, words->len - REPEAT_WORDS);
        if (memcmp(last - REPEAT_WORDS, last, REPEAT_WORDS * sizeof word) == 0)
            g_array_set_size(words, words->len - REPEAT_WORDS);
    }
    return words->len < MOST_WORDS;
}

static void read_pins(Readings *readings, const Wiring *wiring, const Samples *samples)
{
    const LogicFormat *logic = samples->logic;
    for (int channel = 0; logic->channels[channel]; channel++)
        if (*logic->channels[channel] && channel != wiring->clock)
            readings->channels |= pin_bit(channel);
    g_autoptr(GArray) first_edges = channel_edges(samples, wiring->clock, EYE_EDGES);
    uint64_t signals = wiring->width ? wiring_signals(wiring) : readings->channels;
    int offset = eye_find(samples, first_edges, signals).offset;
    size_t total = samples_count(samples);
    for (size_t first = 0; first < total; first += BLOCK_SAMPLES) {
        Samples block = {logic, samples->bytes + first * logic->unit_size,
                         MIN(total - first, BLOCK_SAMPLES + 1) * logic->unit_size};
        g_autoptr(GArray) edges = channel_edges(&block, wiring->clock, SIZE_MAX);
        for (unsigned i = 0; i < edges->len; i++) {
            ptrdiff_t at = (ptrdiff_t)(first + g_array_index(edges, size_t, i)) + offset;
            if (!add_word(readings, samples_at(samples, CLAMP(at, 0, (ptrdiff_t)total - 1))))
                return;
        }
    }
}

static void read_port(Readings *readings, const Wiring *wiring, const Samples *samples)
{
    unsigned size = port_word_size(wiring);
    readings->channels = wiring_signals(wiring);
    for (size_t at = 0; at + size <= samples->size; at += size)
        if (!add_word(readings, port_word_at(samples->bytes + at, size)))
            return;
}

static void count_bits(uint64_t bits, size_t *counts)
{
    for (; bits; bits &= bits - 1)
        counts[__builtin_ctzll(bits)]++;
}

Readings *readings_new(const Wiring *wiring, const Samples *samples)
{
    Readings *readings = g_new0(Readings, 1);
    readings->words = g_array_new(false, false, sizeof(uint64_t));
    if (samples->logic)
        read_pins(readings, wiring, samples);
    else
        read_port(readings, wiring, samples);
    const uint64_t *words = (const uint64_t *)readings->words->data;
    for (size_t i = 0; i < readings->words->len; i++) {
        count_bits(words[i], readings->highs);
        count_bits(i ? words[i] ^ words[i - 1] : 0, readings->changes);
    }
    return readings;
}

void readings_free(Readings *readings)
{
    g_array_unref(readings->words);
    g_free(readings);
}

void readings_fit_ctl(const Readings *readings, int ctl, CtlFit fits[MOST_CHANNELS])
{
    const uint64_t *words = (const uint64_t *)readings->words->data;
    size_t count = readings->words->len;
    size_t idle = readings->highs[ctl];
    size_t triggers[MOST_CHANNELS] = {0};
    uint64_t fitting = readings->changes[ctl] ? readings->channels & ~pin_bit(ctl) : 0;
    for (size_t i = 0; i < count && fitting; i++) {
        for (uint64_t low = words[i] >> ctl & 1 ? ~words[i] & fitting : 0; low; low &= low - 1) {
            int pin = __builtin_ctzll(low);
            if (++triggers[pin] > FEW_TRIGGERS + idle / 256)
                fitting &= ~pin_bit(pin);
        }
    }
    for (int pin = 0; pin < MOST_CHANNELS; pin++) {
        size_t lows = count - readings->highs[pin] - triggers[pin];
        size_t by_chance = idle * lows / MAX(count - idle, 1);
        fits[pin] = !(fitting & pin_bit(pin))                          ? CTL_UNFIT
                    : by_chance >= EVIDENT_CYCLES + 16 * triggers[pin] ? CTL_EVIDENT
                                                                       : CTL_POSSIBLE;
    }
}

/* The data pins of up to GATHERED_WORDS words. Loops of a fixed length are made into vectors. */
static void gather_pins(const uint64_t *words, size_t count, const Wiring *wiring,
                        uint64_t values[restrict GATHERED_WORDS])
{
    uint64_t block[GATHERED_WORDS] = {0};
    memcpy(block, words, MIN(count, GATHERED_WORDS) * sizeof *words);
    memset(values, 0, sizeof block);
    for (unsigned pin = 0; pin < wiring->width; pin++) {
        int channel = wiring->data[pin];
        for (unsigned i = 0; i < GATHERED_WORDS; i++)
            values[i] |= (block[i] >> channel & 1) << pin;
    }
}

GByteArray *readings_data(const Readings *readings, const Wiring *wiring, size_t most_cycles)
{
    const uint64_t *words = (const uint64_t *)readings->words->data;
    unsigned size = port_data_size(wiring->width);
    GByteArray *data = g_byte_array_set_size(g_byte_array_new(), (most_cycles + 4) * size);
    uint64_t ctl = pin_bit(wiring->ctl);
    size_t count = 0;
    uint64_t values[GATHERED_WORDS];
    uint8_t *out = data->data;
    for (size_t i = 0, total = readings->words->len; i < total && count < most_cycles; i++) {
        if (i % GATHERED_WORDS == 0)
            gather_pins(words + i, total - i, wiring, values);
        uint32_t value = values[i % GATHERED_WORDS];
        memcpy(out + count * size, &(uint32_t){GUINT32_TO_LE(value)}, sizeof value);
        bool is_data = !(words[i] & ctl);
        bool is_trigger_with_data = wiring->width > 1 && !(value & 3);
        count += is_data | is_trigger_with_data;
    }
    return g_byte_array_set_size(data, count * size);
}
