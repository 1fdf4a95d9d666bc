/* The command that says which code ran, and which never did. */
#include "daemon/commands/coverage.h"

#include "analysis/coverage/floor.h"
#include "base/log.h"
#include "daemon/commands/coverage_text.h"
#include "daemon/inquiry.h"
#include "daemon/output.h"

typedef enum CoverageFormat {
    COVERAGE_TEXT,
    COVERAGE_JSON,
    COVERAGE_CSV,
    COVERAGE_LCOV,
} CoverageFormat;

static bool gather(Gathered *gathered, const Arguments *arguments, const char *operand,
                   GError **error)
{
    Arguments one = *arguments;
    one.operand = operand;
    g_auto(Inquiry) inquiry = {0};
    return inquiry_open(&inquiry, &one, "Reading", error) &&
           gathered_add(gathered, inquiry.analysis, inquiry.scope, error);
}

static bool write_answer(const Gathered *gathered, const CoverageQuestion *question, bool as_json,
                         const Output *output, GError **error)
{
    json_auto_t *answer = coverage_json(gathered, question, error);
    if (!answer)
        return false;
    g_autofree char *json = as_json ? json_dumps(answer, 0) : NULL;
    g_autoptr(GString) text =
        json ? g_string_append_c(g_string_new(json), '\n') : coverage_text(answer, question);
    return output->write(output->context, text->str, text->len, error);
}

static bool read_question(const Arguments *arguments, CoverageFormat format,
                          CoverageQuestion *question, GError **error)
{
    *question = (CoverageQuestion){arguments->by, arguments->line, arguments->address};
    if (format >= COVERAGE_CSV && (question->line || question->address))
        return error_usage(error, "--format %s: it cannot answer for one place; use text or json",
                           arguments->format);
    if (format == COVERAGE_LCOV && question->by)
        return error_usage(error, "--format lcov: it holds every table; leave out --by");
    return coverage_question_check(question, error);
}

bool run_coverage(const Arguments *arguments, GError **error)
{
    unsigned format;
    CoverageQuestion question;
    CoverageFloor floor;
    if (!arguments_format(arguments, (const char *[]){"text", "json", "csv", "lcov", NULL}, &format,
                          error) ||
        !read_question(arguments, format, &question, error) ||
        (arguments->at_least && !coverage_floor_parse(arguments->at_least, &floor, error)))
        return false;
    g_autoptr(Gathered) gathered = gathered_new();
    for (char *const *operand = arguments->operands; *operand; operand++)
        if (!gather(gathered, arguments, *operand, error))
            return false;
    OutputFile file = {g_strcmp0(arguments->output, "-") ? arguments->output : NULL, NULL};
    Output output = {output_file_write, &file};
    bool written = format == COVERAGE_LCOV ? coverage_write_lcov(gathered, &output, error)
                   : format == COVERAGE_CSV
                       ? coverage_write_csv(gathered, question.by, &output, error)
                       : write_answer(gathered, &question, format == COVERAGE_JSON, &output, error);
    g_autofree char *doubt = gathered_doubt(gathered);
    if (written && doubt && format >= COVERAGE_CSV)
        log_notice("coverage: %s, so code that counts 0 may have run", doubt);
    return output_file_close(&file, written, error) &&
           (!arguments->at_least || coverage_floor_check(&floor, gathered, error));
}

const Command coverage_command = {
    .name = "coverage",
    .operand = "FILE|NAME...",
    .summary = "Say which functions, lines and branches ran, and which never did",
    .example = "--store captures monday tuesday --line motor.c:42",
    .option_sets = OPTIONS_INPUT | OPTIONS_RANGE | OPTIONS_TARGET,
    .options =
        (const Option[]){
            OPTION_TEXT("format", format, "FORMAT", "text (the default), json, csv or lcov"),
            OPTION_TEXT("by", by, "ROWS",
                        "file, function (the default), line, address, or missed: what never ran"),
            OPTION_TEXT("line", line, "FILE:LINE", "Only say whether this line was ever reached"),
            OPTION_TEXT("address", address, "ADDRESS", "Or this instruction"),
            OPTION_TEXT("at-least", at_least, "WHAT=PERCENT,...",
                        "Fail below this, as in lines=90,branches=80"),
            OPTION_TEXT("output", output, "PATH", "Where to write (default: standard output)"),
            {0},
        },
    .run = run_coverage,
    .reads_archives = true,
};
