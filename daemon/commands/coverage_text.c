#include "daemon/commands/coverage_text.h"

#include "daemon/command.h"

typedef void (*RowWriter)(GString *text, const json_t *row);

static const char *const measures[] = {"functions", "lines", "branches", "instructions"};

static void append_text(GString *text, const char *before, const json_t *row, const char *key)
{
    g_autofree char *shown = json_text_at(row, key) ? printable_text(json_text_at(row, key)) : NULL;
    if (shown)
        g_string_append_printf(text, "%s%s", before, shown);
}

static void append_number(GString *text, const char *before, const json_t *row, const char *key)
{
    if (json_object_get(row, key))
        g_string_append_printf(text, "%s%" PRId64, before, json_number_at(row, key));
}

static int64_t reached_of(const json_t *row, const char *measure)
{
    g_autofree char *key = g_strconcat(measure, "_reached", NULL);
    return json_number_at(row, key);
}

/* Rounded down, so that 100% means all. */
static int64_t percent_of(const json_t *row, const char *measure)
{
    return 100 * reached_of(row, measure) / MAX(json_number_at(row, measure), 1);
}

static void append_shares(GString *text, const json_t *row, Measure first)
{
    for (size_t i = first; i < MEASURE_COUNT; i++) {
        int64_t of = json_number_at(row, measures[i]);
        g_autofree char *share =
            g_strdup_printf("%" PRId64 "/%" PRId64 " %3" PRId64 "%%", reached_of(row, measures[i]),
                            of, percent_of(row, measures[i]));
        g_string_append_printf(text, "%15s ", of ? share : "-");
    }
}

static void append_place(GString *text, const json_t *row)
{
    append_text(text, "", row, json_text_at(row, "file") ? "file" : "address");
    append_number(text, ":", row, "line");
}

static void append_file(GString *text, const json_t *row)
{
    g_string_append(text, json_text_at(row, "file") ? " " : " (no source file)");
    append_text(text, "", row, "file");
}

static void write_file_alone(GString *text, const json_t *row)
{
    append_shares(text, row, MEASURE_FUNCTIONS);
    append_file(text, row);
}

static void write_file_above_functions(GString *text, const json_t *row)
{
    append_shares(text, row, MEASURE_LINES);
    g_string_append_printf(text, "%11s", "");
    append_file(text, row);
}

static void write_function(GString *text, const json_t *row)
{
    append_shares(text, row, MEASURE_LINES);
    if (json_is_true(json_object_get(row, "reached")))
        g_string_append_printf(text, "%10" PRId64, json_number_at(row, "calls"));
    else
        g_string_append_printf(text, "%10s", "never");
    append_text(text, "    ", row, "function");
}

static void write_line(GString *text, const json_t *row)
{
    g_string_append_printf(text, "%12" PRId64 "  ", json_number_at(row, "times"));
    append_place(text, row);
    append_text(text, " in ", row, "function");
    if (json_object_get(row, "conditional"))
        g_string_append(text, "; conditional");
    for (size_t i = MEASURE_BRANCHES; i < MEASURE_COUNT && json_number_at(row, "times"); i++)
        if (reached_of(row, measures[i]) < json_number_at(row, measures[i]))
            g_string_append_printf(text, "; %" PRId64 " of %" PRId64 " %s",
                                   reached_of(row, measures[i]), json_number_at(row, measures[i]),
                                   i == MEASURE_BRANCHES ? "branch directions" : measures[i]);
}

static void write_block(GString *text, const json_t *row)
{
    g_string_append_printf(text, "%12" PRId64 "  %s-%s", json_number_at(row, "times"),
                           json_text_at(row, "address"), json_text_at(row, "end"));
    append_text(text, " ", row, "file");
    append_number(text, ":", row, "line");
    append_text(text, " in ", row, "function");
    append_number(text, "; taken ", row, "taken");
    append_number(text, ", not taken ", row, "not_taken");
}

static void append_missed_direction(GString *text, const json_t *row, bool was_never_taken)
{
    g_string_append(text, ": the branch");
    if (json_text_at(row, "file")) /* otherwise the row begins with its address */
        append_text(text, " at ", row, "address");
    g_string_append(text, was_never_taken ? " was never taken" : " was always taken");
}

static void write_missed(GString *text, const json_t *row)
{
    const char *missed = json_text_at(row, "missed");
    append_place(text, row);
    append_text(text, g_str_equal(missed, "function") ? ": " : ": in ", row, "function");
    if (g_str_equal(missed, "function"))
        g_string_append(text, " never ran");
    else if (g_str_equal(missed, "code"))
        append_text(text, ": never reached, up to ", row, "end");
    else if (!g_str_equal(missed, "lines"))
        append_missed_direction(text, row, g_str_equal(missed, "taken"));
    else if (json_number_at(row, "last_line") > json_number_at(row, "line"))
        append_number(text, ": never reached, up to line ", row, "last_line");
    else
        g_string_append(text, ": never reached");
}

static bool agree(const json_t *a, const json_t *b, const char *key)
{
    return g_strcmp0(json_text_at(a, key), json_text_at(b, key)) == 0;
}

static void write_totals(GString *text, const json_t *image)
{
    append_text(text, text->len ? "\n" : "", image, "image");
    if (!json_object_get(image, "instructions")) {
        append_number(text, " has no symbols: ", image, "instructions_reached");
        g_string_append(text, " of its instructions ran");
        if (json_number_at(image, "branches"))
            g_string_append_printf(
                text, ", with %" PRId64 " of their %" PRId64 " branch directions",
                reached_of(image, "branches"), json_number_at(image, "branches"));
        g_string_append_c(text, '\n');
        return;
    }
    for (size_t i = 0; i < MEASURE_COUNT; i++)
        if (json_number_at(image, measures[i]))
            g_string_append_printf(text, "%s %" PRId64 " of %" PRId64 " %s (%" PRId64 "%%)",
                                   i ? "," : ":", reached_of(image, measures[i]),
                                   json_number_at(image, measures[i]),
                                   i == MEASURE_BRANCHES ? "branch directions" : measures[i],
                                   percent_of(image, measures[i]));
    g_string_append_c(text, '\n');
}

static void write_tables(GString *text, const json_t *answer)
{
    static const struct {
        const char *key; /* the answer has it */
        const char *rows;
        RowWriter write;
        const char *heading;
    } tables[] = {
        {"functions", "files", write_file_above_functions,
         "          lines        branches    instructions      calls\n"},
        {"files", "files", write_file_alone,
         "      functions           lines        branches    instructions\n"},
        {"lines", "lines", write_line, "       times  line\n"},
        {"blocks", "blocks", write_block, "       times  addresses\n"},
        {"missed", "missed", write_missed, ""},
    };
    size_t table = 0;
    while (!json_object_get(answer, tables[table].key))
        table++;
    const json_t *rows = json_object_get(answer, tables[table].rows);
    const json_t *functions = json_object_get(answer, "functions");
    size_t next_row = 0;
    size_t next_function = 0;
    size_t index;
    const json_t *image;
    json_array_foreach (json_object_get(answer, "images"), index, image) {
        write_totals(text, image);
        const char *heading = tables[table].heading;
        for (const json_t *row; agree(row = json_array_get(rows, next_row), image, "image");
             next_row++) {
            g_string_append(text, heading);
            heading = "";
            tables[table].write(text, row);
            g_string_append_c(text, '\n');
            for (const json_t *function;
                 agree(function = json_array_get(functions, next_function), row, "image") &&
                 agree(function, row, "file");
                 next_function++) {
                write_function(text, function);
                g_string_append_c(text, '\n');
            }
        }
    }
}

static void write_verdict(GString *text, const json_t *answer, const CoverageQuestion *question)
{
    g_autofree char *asked = printable_text(question->line ? question->line : question->address);
    g_string_append_printf(text, "%s was %s\n", asked,
                           json_is_true(json_object_get(answer, "reached")) ? "reached"
                           : json_text_at(answer, "doubt") ? "never seen to be reached"
                                                           : "never reached");
    const json_t *places = json_object_get(answer, "places");
    size_t index;
    const json_t *place;
    json_array_foreach (places, index, place) {
        g_string_append(text, index ? "" : "       times  place\n");
        (question->line ? write_line : write_block)(text, place);
        if (json_array_size(places) > 1)
            append_text(text, "; of ", place, "image");
        g_string_append_c(text, '\n');
    }
}

GString *coverage_text(const json_t *answer, const CoverageQuestion *question)
{
    GString *text = g_string_new(NULL);
    const json_t *reached = json_object_get(answer, "reached");
    if (reached)
        write_verdict(text, answer, question);
    else
        write_tables(text, answer);
    if (json_text_at(answer, "doubt"))
        g_string_append_printf(text, "%s is uncertain: %s.\n", reached ? "That" : "\n\"Never\"",
                               json_text_at(answer, "doubt"));
    return text;
}
