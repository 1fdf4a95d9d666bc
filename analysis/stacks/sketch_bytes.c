/* A sketch as the index keeps it. Each cell is told from the one before. */
#include "analysis/stacks/sketch.h"

enum {
    HAS_SLOWEST = 1 << SIGN_COUNT,
    HAS_SERIES = 2 << SIGN_COUNT,
};

static void pack_stack(GString *bytes, const Cell *cell, const Cell *last)
{
    unsigned shared = 0;
    while (shared < MIN(cell->depth, last->depth) && cell->stack[shared] == last->stack[shared])
        shared++;
    pack(bytes, g_bit_storage(cell->quiet)); /* it is only ever compared, and roughly */
    pack(bytes, shared);
    pack(bytes, cell->depth - shared);
    for (unsigned i = shared; i < cell->depth; i++)
        pack(bytes, cell->stack[i]);
}

static void unpack_stack(Unpacker *from, Cell *cell, const Cell *last, unsigned functions)
{
    cell->quiet = (INT64_C(1) << unpack_below(from, 63)) / 4 * 3;
    unsigned shared = unpack_below(from, last->depth + 1);
    cell->depth = shared + unpack_below(from, SKETCH_DEPTH - shared + 1);
    for (unsigned i = 0; i < cell->depth; i++)
        cell->stack[i] = i < shared ? last->stack[i] : unpack_below(from, functions);
}

static void pack_cell(GString *bytes, const Cell *cell, const Cell *last)
{
    unsigned has = (cell->slowest ? HAS_SLOWEST : 0) | (cell->series_count ? HAS_SERIES : 0);
    for (Sign sign = 0; sign < SIGN_COUNT; sign++)
        has |= (cell->signs[sign] > 0) << sign;
    pack(bytes, has);
    pack(bytes, cell->offset - last->offset);
    pack_signed(bytes, cell->time - last->time);
    for (Sign sign = 0; sign < SIGN_COUNT; sign++)
        if (cell->signs[sign])
            pack(bytes, cell->signs[sign]);
    if (cell->signs[SIGN_FAULT])
        pack(bytes, cell->fault);
    if (cell->slowest) {
        pack(bytes, cell->slowest);
        pack(bytes, cell->slowest_duration);
    }
    pack_stack(bytes, cell, last);
    if (cell->series_count)
        pack(bytes, cell->series_count);
    for (const Values *each = cell->series; each < cell->series + cell->series_count; each++) {
        pack(bytes, 2 * each->kind + each->is_numeric);
        pack(bytes, each->number);
        pack_signed(bytes, each->least);
        pack(bytes, (uint64_t)each->most - each->least);
    }
}

static Cell unpack_cell(Unpacker *from, const Cell *last, unsigned functions)
{
    unsigned has = unpack(from);
    Cell cell = {.offset = last->offset + unpack(from)};
    cell.time = time_within_limit((uint64_t)last->time + unpack_signed(from));
    for (Sign sign = 0; sign < SIGN_COUNT; sign++)
        cell.signs[sign] = has >> sign & 1 ? unpack(from) : 0;
    if (cell.signs[SIGN_FAULT])
        cell.fault = unpack_below(from, functions);
    if (has & HAS_SLOWEST) {
        cell.slowest = unpack_below(from, functions);
        cell.slowest_duration = unpack_duration(from);
    }
    unpack_stack(from, &cell, last, functions);
    cell.series_count = has & HAS_SERIES ? unpack_below(from, CELL_SERIES + 1) : 0;
    for (Values *each = cell.series; each < cell.series + cell.series_count; each++) {
        unsigned traits = unpack_below(from, 2 * (uint64_t)(SERIES_OTHER + 1));
        *each = (Values){traits / 2, unpack(from), traits % 2, 0, 0};
        each->least = unpack_signed(from);
        each->most = (int64_t)(each->least + unpack(from));
    }
    return cell;
}

GBytes *sketch_pack(const Sketch *sketch, uint64_t size)
{
    uint64_t step = MAX(size / SKETCH_CELLS, CELL_SIZE);
    GString *bytes = g_string_new(NULL);
    pack_signed(bytes, sketch->end);
    Cell last = {0};
    for (unsigned i = 0; i < sketch->cells->len;) {
        Cell cell = *sketch_cell(sketch, i++);
        while (i < sketch->cells->len &&
               sketch_cell(sketch, i)->offset / step == cell.offset / step)
            cell_absorb(&cell, sketch_cell(sketch, i++));
        pack_cell(bytes, &cell, &last);
        last = cell;
    }
    return g_string_free_to_bytes(bytes);
}

bool sketch_unpack(Sketch *sketch, GBytes *bytes, unsigned functions)
{
    Unpacker from = unpacker(bytes);
    int64_t end = unpack_time(&from);
    Cell last = {0};
    while (from.at < from.end && !from.failed) {
        last = unpack_cell(&from, &last, functions);
        g_array_append_val(sketch->cells, last);

        /* Time starts again where a part was indexed with no knowledge of the past. */
        sketch->end = sketch_cell(sketch, sketch->cells->len - 1)->time =
            MAX(last.time, sketch->end);
    }
    sketch->end = MAX(sketch->end, end);
    return !from.failed;
}
