/* The command that holds a trace to the rules of a configuration file. */
#include "analysis/rules/check.h"
#include "daemon/config.h"
#include "daemon/inquiry.h"
#include "daemon/output.h"

typedef enum CheckFormat {
    CHECK_TEXT,
    CHECK_JSON,
    CHECK_JUNIT,
} CheckFormat;

static bool write_report(const json_t *report, CheckFormat format, const char *path, GError **error)
{
    if (format == CHECK_JSON) {
        print_json(report);
        return true;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    (format == CHECK_JUNIT ? check_to_junit : check_describe)(report, text);
    OutputFile output = {path, NULL};
    return output_file_close(&output, output_file_write(&output, text->str, text->len, error),
                             error);
}

static bool run_check(const Arguments *arguments, GError **error)
{
    unsigned format;
    if (!arguments->rules)
        return error_usage(error,
                           "check: --config is missing; give a file with [rule NAME] sections");
    if (!arguments_format(arguments, (const char *[]){"text", "json", "junit", NULL}, &format,
                          error))
        return false;
    g_autoptr(GPtrArray) rules = config_load_rules(arguments->rules, arguments->operand, error);
    g_auto(Inquiry) inquiry = {0};
    if (!rules || !inquiry_open(&inquiry, arguments, "checking", error))
        return false;
    json_auto_t *report = check_rules(inquiry.analysis, inquiry.scope, rules, error);
    meter_clear(&inquiry.meter);
    if (!report || !write_report(report, format, NULL, error) ||
        (arguments->junit && !write_report(report, CHECK_JUNIT, arguments->junit, error)))
        return false;
    fflush(stdout);
    return json_number_at(report, "passed") == rules->len ||
           error_fail(error,
                      "%s: of its rules, %" PRId64 " failed and %" PRId64
                      " could not be decided; see the report",
                      arguments->operand, json_number_at(report, "failed"),
                      json_number_at(report, "unknown"));
}

const Command check_command = {
    .name = "check",
    .operand = "INPUT",
    .summary = "Hold a trace to rules; the exit status is 0 only if all of them pass",
    .example = "run.tpiu --elf firmware.elf --cpu-hz 72M --config rules.ini --junit rules.xml",
    .option_sets = OPTIONS_INPUT | OPTIONS_RANGE | OPTIONS_TARGET,
    .options =
        (const Option[]){
            OPTION_TEXT("config", rules, "FILE", "The file whose [rule NAME] sections apply"),
            OPTION_TEXT("format", format, "FORMAT", "text (the default), json or junit"),
            OPTION_TEXT("junit", junit, "FILE", "Also write JUnit XML to this file"),
            {0},
        },
    .run = run_check,
    .reads_archives = true,
};
