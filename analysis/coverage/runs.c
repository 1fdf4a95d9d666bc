#include "analysis/coverage/runs.h"

enum {
    FIRST_CAPACITY = 64,
    DIGIT_BITS = 11,
    DIGITS = 1 << DIGIT_BITS,
};

/* A packed run begins with half its size, and below that a bit for each number that follows. */
enum {
    HAS_DISTANCE =
        1 << 0, /* from the end of the run before, in halfwords; and the instruction set */
    HAS_NOT_TAKEN = 1 << 1,
    HAS_TAKEN = 1 << 2,
    HAS_BITS = 3,
};

void runs_clear(Runs *runs)
{
    g_free(runs->slots);
    *runs = (Runs){0};
}

static inline void insert(Runs *runs, Run run)
{
    size_t at = run.key * UINT64_C(0x9E3779B97F4A7C15) >> 33;
    Run *slot;
    do {
        slot = &runs->slots[at++ & (runs->capacity - 1)];
    } while (slot->key != run.key && slot->key);
    runs->count += !slot->key;
    *slot = (Run){run.key, slot->not_taken + run.not_taken, slot->taken + run.taken};
}

static void make_room(Runs *runs, size_t count)
{
    Runs larger = {.capacity = MAX(runs->capacity, FIRST_CAPACITY)};
    while (larger.capacity < 2 * count)
        larger.capacity *= 2;
    if (larger.capacity == runs->capacity)
        return;
    larger.slots = g_new0(Run, larger.capacity);
    for (size_t i = 0; i < runs->capacity; i++)
        if (runs->slots[i].key)
            insert(&larger, runs->slots[i]);
    runs_clear(runs);
    *runs = larger;
}

void runs_add(Runs *runs, Run run)
{
    if (G_UNLIKELY(2 * runs->count >= runs->capacity))
        make_room(runs, 2 * runs->count);
    insert(runs, run);
}

void runs_merge(Runs *into, const Runs *other)
{
    /* Keys that come in the order of a larger table would pile up in a smaller one. */
    make_room(into, other->capacity / 2);
    for (size_t i = 0; i < other->capacity; i++)
        if (other->slots[i].key)
            runs_add(into, other->slots[i]);
}

/* A radix sort, since the indexer packs thousands of runs for every few chunks. */
static Run *runs_sorted(const Runs *runs)
{
    Run *sorted = g_new0(Run, runs->count + 1);
    g_autofree Run *spare = g_new0(Run, runs->count + 1);
    size_t count = 0;
    RunKey any = 0;
    for (size_t i = 0; i < runs->capacity; i++) {
        sorted[count] = runs->slots[i];
        count += runs->slots[i].key != 0;
    }
    for (size_t i = 0; i < count; i++)
        any |= sorted[i].key ^ sorted[0].key;
    while (any) {
        unsigned shift = __builtin_ctzll(any);
        any &= ~((RunKey)(DIGITS - 1) << shift);
        uint32_t place[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            place[(sorted[i].key >> shift) % DIGITS + 1]++;
        for (unsigned digit = 1; digit < DIGITS; digit++)
            place[digit] += place[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[place[(sorted[i].key >> shift) % DIGITS]++] = sorted[i];
        Run *unsorted = sorted;
        sorted = spare;
        spare = unsorted;
    }
    return sorted;
}

void runs_pack(const Runs *runs, GString *bytes)
{
    g_autofree Run *sorted = runs_sorted(runs);
    pack(bytes, runs->count);
    uint32_t end = 0;
    Isa isa = 0;
    for (const Run *run = sorted; run < sorted + runs->count; run++) {
        int32_t distance = (int32_t)(run_start(run->key) - end) / 2;
        unsigned has = (distance || run_isa(run->key) != isa ? HAS_DISTANCE : 0) |
                       (run->not_taken ? HAS_NOT_TAKEN : 0) | (run->taken ? HAS_TAKEN : 0);
        isa = run_isa(run->key);
        end = run_start(run->key) + run_size(run->key);
        pack(bytes, run_size(run->key) / 2 << HAS_BITS | has);
        if (has & HAS_DISTANCE)
            pack_signed(bytes, (int64_t)distance * (1 << RUN_ISA_BITS) + isa);
        if (has & HAS_NOT_TAKEN)
            pack(bytes, run->not_taken);
        if (has & HAS_TAKEN)
            pack(bytes, run->taken);
    }
}

void runs_unpack(Runs *into, Unpacker *from)
{
    size_t count = unpack_below(from, from->end - from->at + 1);
    make_room(into, count);
    uint32_t start = 0;
    Isa isa = 0;
    for (; count; count--) {
        unsigned head = unpack_below(from, 1 << (RUN_SIZE_BITS + HAS_BITS));
        unsigned size = (head >> HAS_BITS) * 2;
        if (head & HAS_DISTANCE) {
            uint64_t move = unpack_signed(from);
            isa = move % (1 << RUN_ISA_BITS);
            start += (move >> RUN_ISA_BITS) * 2;
        }
        Run run = {.key = run_key(start, size, isa)};
        run.not_taken = head & HAS_NOT_TAKEN ? unpack(from) : 0;
        run.taken = head & HAS_TAKEN ? unpack(from) : 0;
        from->failed |= !size || isa > ISA_T32;
        if (from->failed)
            return;
        runs_add(into, run);
        start += size;
    }
}
