/* The command that indexes a capture in the foreground, or tells how far that has got. */
#include "analysis/index/indexer.h"
#include "base/number.h"
#include "daemon/input.h"
#include "daemon/meter.h"
#include "storage/summaries.h"

static void print_state(const char *name, const IndexState *state)
{
    g_autofree char *shown = printable_text(name);
    g_autofree char *indexed = g_format_size(state->indexed_bytes);
    g_autofree char *all = g_format_size(state->bytes);
    g_autofree char *lag = g_format_size(state->lag_bytes);
    g_autofree char *size = g_format_size(state->file_bytes);
    printf("%s: %s of %s indexed, %s waiting; the summaries take %s\n", shown, indexed, all, lag,
           size);
}

static bool run_index(const Arguments *arguments, GError **error)
{
    bool wants_json;
    g_auto(Input) input = {0};
    g_auto(Meter) meter = meter_start("Indexing");
    IndexOrder order = {UINT64_MAX, &meter.progress, NULL};
    if (!arguments_want_json(arguments, &wants_json, error) ||
        (arguments->limit &&
         !number_parse_scaled("--limit", arguments->limit, &order.limit, error)) ||
        !input_open_on_disk(&input, arguments, error))
        return false;
    if (arguments->discard && !summaries_delete(input.store, input.capture, error))
        return false;
    Timeline timeline = input_timeline(&input);
    IndexState state;
    if ((!arguments->status && !arguments->discard && !index_advance(&timeline, &order, error)) ||
        !index_state(&timeline, &state, error))
        return false;
    meter_clear(&meter);
    json_auto_t *json = index_state_json(&state);
    if (wants_json)
        print_json(json);
    else
        print_state(input.capture->name, &state);
    return true;
}

const Command index_command = {
    .name = "index",
    .operand = "NAME",
    .summary = "Summarise a capture now, so that questions about it are answered at once",
    .example = "board",
    .options =
        (const Option[]){
            OPTION_TEXT_OR_JSON,
            OPTION_TEXT("limit", limit, "BYTES", "Only so much trace, the pinned and newest first"),
            OPTION_FLAG("status", status, "Only say how much is indexed"),
            OPTION_FLAG("delete", discard, "Delete the summaries, which loses nothing"),
            {0},
        },
    .run = run_index,
};
