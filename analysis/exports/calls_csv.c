/* A row for each call and interrupt, written when it ends. */
#include "analysis/exports/exports.h"
#include "analysis/exports/slices.h"
#include "analysis/exports/spool.h"
#include "analysis/formats/csv.h"

typedef struct Table {
    Analysis *analysis;
    const StreamInfo *stream;
    Spool *spool;
    GPtrArray *cells; /* the functions' labels, by number, made on first use */
} Table;

static void append_label(Table *table, FunctionId function)
{
    if (function >= table->cells->len)
        g_ptr_array_set_size(table->cells, (int)function + 1);
    if (!table->cells->pdata[function]) {
        GString *cell = g_string_new(NULL);
        csv_append_text(cell, functions_label(table->analysis->functions, function));
        table->cells->pdata[function] = g_string_free(cell, false);
    }
    g_string_append(table->spool->bytes, table->cells->pdata[function]);
}

/* Both cells are empty where the length of the slice is not known. */
static void append_duration(GString *row, const Slice *slice, Instant end)
{
    int64_t duration = end.time - slice->begun.time;
    int64_t most = time_at_most(slice->begun, end);
    if (slice->flags & FRAME_CUT || most == INT64_MAX)
        g_string_append(row, ",,");
    else
        g_string_append_printf(row, "%" PRId64 ",%" PRId64 ",", duration,
                               MAX(most - duration, duration - time_at_least(slice->begun, end)));
}

static void add_row(void *context, SliceLane *lane, Slice *slice, const Happening *happening)
{
    Table *table = context;
    GString *row = table->spool->bytes;
    bool is_interrupt = lane->level && lane->slices->len == 1;
    g_string_append_printf(row, "%d,", table->stream->id);
    csv_append_text(row, table->stream->buffer);
    g_string_append_c(row, ',');
    append_label(table, lane->task);
    g_string_append_printf(row, ",%u,%u,%s,", lane->level, lane->slices->len - (lane->level > 0),
                           is_interrupt ? "interrupt" : "call");
    append_label(table, slice->function);
    g_string_append_printf(row, ",%" PRIu64 ",%" PRIu32 ",%" PRId64 ",%" PRId64 ",",
                           slice->position.offset, slice->position.instruction, slice->begun.time,
                           happening->instant.time);
    append_duration(row, slice, happening->instant);
    g_string_append_printf(row, "%s,%" PRIu64 ",%" PRIu64 ",",
                           time_unit_name(happening->clock->unit), slice->instructions, slice->own);
    slice_describe_flags(slice, row);
    g_string_append_c(row, '\n');
}

static bool flow(void *table, const Happening *happening G_GNUC_UNUSED)
{
    return spool_flow(((Table *)table)->spool);
}

bool export_calls_csv(Analysis *analysis, GArray *scope, const Output *output, GError **error)
{
    scope_prefer_instructions(analysis, scope);
    if (!slices_prepare(analysis, scope, error))
        return false;
    g_auto(Spool) spool = spool_start(output);
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_string_append(spool.bytes,
                    "id,buffer,task,level,depth,kind,name,offset,instruction,start,end,"
                    "duration,uncertainty,unit,instructions,own_instructions,marks\n");
    for (unsigned i = 0; i < scope->len && !spool.error; i++) {
        const Stretch *stretch = &g_array_index(scope, Stretch, i);
        Table table = {analysis, stretch->stream, &spool, cells};
        if (!slices_follow(analysis, stretch,
                           &(SliceListener){.end = add_row, .after = flow, .context = &table},
                           error))
            return false;
    }
    return spool_finish(&spool, error);
}
