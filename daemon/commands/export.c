/* The command that writes an INPUT out for other tools. */
#include "analysis/exports/undecoded.h"

#include <unistd.h>

#include "analysis/exports/exports.h"
#include "base/number.h"
#include "daemon/commands/coverage.h"
#include "daemon/inquiry.h"
#include "daemon/output.h"

typedef enum ExportFormat {
    EXPORT_RAW,
    EXPORT_BUNDLE,
    EXPORT_SNAPSHOT,
    EXPORT_PERFETTO,
    EXPORT_FOLDED,
    EXPORT_CSV,
    EXPORT_CONSOLE,
    EXPORT_LCOV,
} ExportFormat;

static bool check_bundle(const Input *input, GError **error)
{
    if (!input->capture)
        return error_usage(error, "%s: a bundle is made of a capture; import the file first",
                           input->trace->name);
    return target_is_empty(input->target) ||
           error_usage(error, "--format bundle: it holds the stored description; correct that with "
                              "tracekeep attach");
}

static bool write_undecoded(const Arguments *arguments, ExportFormat format, OutputFile *file,
                            GError **error)
{
    g_auto(Input) input = {0};
    g_auto(Period) period = {0};
    if (!input_open(&input, arguments, error) || !input_period(&input, arguments, &period, error))
        return false;
    if (format == EXPORT_SNAPSHOT)
        return file->path
                   ? export_snapshot(input.trace, &input.streams, &period, file->path, error)
                   : error_usage(error, "--format snapshot: it is a directory; give --output DIR");
    Output output = {output_file_write, file};
    Timeline timeline = input_timeline(&input);
    return format == EXPORT_RAW
               ? export_raw(input.trace, &input.streams, &period, &output, error)
               : check_bundle(&input, error) && export_bundle(&timeline, &period, &output, error);
}

static bool write_decoded(const Arguments *arguments, ExportFormat format, OutputFile *file,
                          GError **error)
{
    uint64_t port = 0;
    if (arguments->stimulus_port &&
        !number_parse("--stimulus-port", arguments->stimulus_port, UINT16_MAX, &port, error))
        return false;
    g_auto(Inquiry) inquiry = {0};
    if (!inquiry_open(&inquiry, arguments, "Exporting", error))
        return false;
    Analysis *analysis = inquiry.analysis;
    GArray *scope = inquiry.scope;
    if (!file->path && isatty(STDOUT_FILENO))
        analysis->progress = NULL; /* its line would break into the output */
    Output output = {output_file_write, file};
    switch (format) {
    case EXPORT_PERFETTO:
        return export_perfetto(analysis, scope, &output, error);
    case EXPORT_FOLDED:
        return export_folded(analysis, scope, &output, error);
    case EXPORT_CSV:
        return export_calls_csv(analysis, scope, &output, error);
    default:
        return export_console(analysis, scope, port, &output, error);
    }
}

static bool run_export(const Arguments *arguments, GError **error)
{
    static const char *const names[] = {"raw", "bundle",  "snapshot", "perfetto", "folded",
                                        "csv", "console", "lcov",     NULL};
    unsigned format;
    if (!arguments_format(arguments, names, &format, error))
        return false;
    if (arguments->stimulus_port && format != EXPORT_CONSOLE)
        return error_usage(error, "--stimulus-port: it chooses a console; add --format console");
    if (format == EXPORT_LCOV)
        return run_coverage(arguments, error);
    OutputFile file = {g_strcmp0(arguments->output, "-") ? arguments->output : NULL, NULL};
    if ((format == EXPORT_BUNDLE || format == EXPORT_PERFETTO) && !file.path &&
        isatty(STDOUT_FILENO))
        return error_usage(error, "--format %s: it is no text; give --output FILE", names[format]);
    bool written = format < EXPORT_PERFETTO ? write_undecoded(arguments, format, &file, error)
                                            : write_decoded(arguments, format, &file, error);
    return output_file_close(&file, written, error);
}

const Command export_command = {
    .name = "export",
    .operand = "FILE|NAME",
    .summary = "Write out bytes, a bundle, a timeline, stacks, calls, coverage or the console",
    .example = "--store captures board --note 3 --format bundle --output fault.tracekeep",
    .option_sets = OPTIONS_INPUT | OPTIONS_RANGE | OPTIONS_TARGET,
    .options =
        (const Option[]){
            OPTION_TEXT(
                "format", format, "FORMAT",
                "raw (the default), bundle, snapshot, perfetto, folded, csv, lcov or console"),
            OPTION_TEXT("stimulus-port", stimulus_port, "N", "The console's port (default: 0)"),
            OPTION_TEXT("output", output, "PATH", "Where to write (default: standard output)"),
            {0},
        },
    .run = run_export,
    .reads_archives = true,
};
