#include "analysis/coverage/answer.h"

#include "analysis/coverage/reached.h"
#include "analysis/formats/csv.h"

enum {
    JSON_ROW_LIMIT = 100000,
};

bool coverage_question_check(const CoverageQuestion *question, GError **error)
{
    if (!!question->by + !!question->line + !!question->address > 1)
        return error_usage(error, "coverage: --by, --line and --address are different "
                                  "questions; ask one at a time");
    CoverageTable table;
    g_auto(Spot) spot = {0};
    return table_choose(question->by, NULL, &table, error) &&
           spot_parse(question->line, question->address, &spot, error);
}

static bool count_row(void *count, json_t *row G_GNUC_UNUSED)
{
    return ++*(unsigned *)count <= JSON_ROW_LIMIT;
}

static bool append_row(void *rows, json_t *row)
{
    return json_array_append(rows, row) == 0;
}

static bool add_table(json_t *answer, const GPtrArray *images, CoverageTable table, GError **error)
{
    static const char *const keys[] = {"files", "functions", "lines", "blocks", "missed"};
    unsigned count = 0;
    for (unsigned i = 0; i < images->len; i++)
        if (!table_rows(table, images->pdata[i], count_row, &count))
            return error_usage(error,
                               "coverage: there are over %d rows, which only CSV takes; use "
                               "tracekeep coverage --format csv, or a coarser --by",
                               JSON_ROW_LIMIT);
    json_t *rows = json_array();
    json_object_set_new(answer, keys[table], rows);
    for (unsigned i = 0; i < images->len; i++)
        table_rows(table, images->pdata[i], append_row, rows);
    return true;
}

static bool add_tables(json_t *answer, const GPtrArray *images, const char *by, GError **error)
{
    json_t *totals = json_array();
    json_object_set_new(answer, "images", totals);
    for (unsigned i = 0; i < images->len; i++)
        json_array_append_new(totals, image_row(images->pdata[i]));
    CoverageTable table;
    return table_choose(by, images, &table, error) &&
           (table != TABLE_FUNCTIONS || add_table(answer, images, TABLE_FILES, error)) &&
           add_table(answer, images, table, error);
}

json_t *coverage_heading(const Gathered *gathered)
{
    g_autofree char *doubt = gathered_doubt(gathered);
    return json_pack("{s:b, s:s*, s:I, s:I, s:I, s:I, s:{s:I, s:I}}", "certain", !doubt, "doubt",
                     doubt, "gaps", (json_int_t)gathered->gaps, "pauses",
                     (json_int_t)gathered->pauses, "warnings", (json_int_t)gathered->warnings,
                     "missing_bytes", (json_int_t)gathered->missing, "covered", "bytes",
                     (json_int_t)(gathered->bytes - gathered->unread), "of",
                     (json_int_t)gathered->bytes);
}

json_t *coverage_json(const Gathered *gathered, const CoverageQuestion *question, GError **error)
{
    g_auto(Spot) spot = {0};
    if (!spot_parse(question->line, question->address, &spot, error))
        return NULL;
    json_auto_t *answer = coverage_heading(gathered);
    g_autoptr(GPtrArray) images = measure_images(gathered);
    bool answered = question->line || question->address
                        ? spot_answer(&spot, gathered, images, answer, error)
                        : add_tables(answer, images, question->by, error);
    return answered ? json_incref(answer) : NULL;
}

typedef struct CsvWriter {
    char **columns;
    const Output *output;
    GError **error;
} CsvWriter;

static bool write_csv_row(void *context, json_t *row)
{
    const CsvWriter *writer = context;
    g_autoptr(GString) line = g_string_new(NULL);
    for (char **column = writer->columns; *column; column++) {
        const json_t *cell = json_object_get(row, *column);
        if (json_is_string(cell))
            csv_append_text(line, json_string_value(cell));
        else if (cell)
            g_string_append_printf(line, "%" JSON_INTEGER_FORMAT,
                                   json_is_true(cell) ? 1 : json_integer_value(cell));
        g_string_append_c(line, column[1] ? ',' : '\n');
    }
    return writer->output->write(writer->output->context, line->str, line->len, writer->error);
}

bool coverage_write_csv(const Gathered *gathered, const char *by, const Output *output,
                        GError **error)
{
    g_autoptr(GPtrArray) images = measure_images(gathered);
    CoverageTable table;
    if (!table_choose(by, images, &table, error))
        return false;
    g_autofree char *heading = g_strconcat(table_columns(table), "\n", NULL);
    g_auto(GStrv) columns = g_strsplit(table_columns(table), ",", 0);
    bool written = output->write(output->context, heading, strlen(heading), error);
    for (unsigned i = 0; written && i < images->len; i++)
        written = table_rows(table, images->pdata[i], write_csv_row,
                             &(CsvWriter){columns, output, error});
    return written;
}
