/* The command that decodes an INPUT. */
#include "base/number.h"
#include "daemon/input.h"
#include "daemon/output.h"
#include "decode/target/target_options.h"

enum {
    THREAD_LIMIT = 256,
    DEFAULT_THREAD_LIMIT = 8, /* each holds its own block graph and some MB of text */
};

static bool parse_context(const Arguments *arguments, Context *context, GError **error)
{
    const struct {
        const char *option;
        ContextField field;
        const char *text;
    } given[] = {
        {"--context-id", CONTEXT_ID, arguments->context_id},
        {"--vmid", CONTEXT_VMID, arguments->vmid},
        {"--el", CONTEXT_EL, arguments->el},
        {"--security", CONTEXT_SECURITY, arguments->security},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++)
        if (given[i].text &&
            !context_parse_field(given[i].option, given[i].field, given[i].text, context, error))
            return false;
    return true;
}

static bool parse_filter(const Arguments *arguments, Filter *filter, GError **error)
{
    *filter = FILTER_NOTHING;
    return (!arguments->from ||
            number_parse("--from", arguments->from, INT64_MAX, &filter->from, error)) &&
           (!arguments->to || number_parse("--to", arguments->to, INT64_MAX, &filter->to, error)) &&
           (!arguments->since ||
            time_bound_parse("--since", arguments->since, &filter->since, error)) &&
           (!arguments->until ||
            time_bound_parse("--until", arguments->until, &filter->until, error)) &&
           parse_context(arguments, &filter->context, error);
}

static bool run_decode(const Arguments *arguments, GError **error)
{
    static const char *const names[] = {"text", "jsonl", "summary", "packets", NULL};
    static const Format *const formats[] = {&text_format, &jsonl_format, NULL, &packets_format};
    unsigned format;
    uint64_t threads = 0;
    ReportOptions options = {.merge = arguments->merge};
    if (!arguments_format(arguments, names, &format, error) ||
        !parse_filter(arguments, &options.filter, error) ||
        (arguments->threads &&
         !number_parse("--threads", arguments->threads, THREAD_LIMIT, &threads, error)))
        return false;
    options.format = formats[format];
    options.threads = threads ? threads : MIN(g_get_num_processors(), DEFAULT_THREAD_LIMIT);
    if (options.format == &packets_format &&
        (options.merge || filter_is_selective(&options.filter)))
        return error_usage(
            error,
            "--format packets: packets have no time or context; choose them with --from and --to");
    g_auto(Input) input = {0};
    if (!input_open(&input, arguments, error))
        return false;
    options.streams = input.streams;
    return report_decode(input.trace, &options, &(Output){output_file_write, &(OutputFile){0}},
                         error);
}

const Command decode_command = {
    .name = "decode",
    .operand = "FILE|NAME",
    .summary = "Decode a trace file, a snapshot directory or a stored capture",
    .example = "trace.bin --elf firmware.elf --trace 1=itm --trace 2=etmv4",
    .option_sets = OPTIONS_INPUT | OPTIONS_TARGET,
    .options =
        (const Option[]){
            OPTION_TEXT("format", format, "FORMAT",
                        "text (the default), jsonl, summary or packets"),
            OPTION_TEXT("threads", threads, "N", "The most threads to decode with"),
            OPTION_TEXT("from", from, "OFFSET", "Only from this byte of the stream on"),
            OPTION_TEXT("to", to, "OFFSET", "Only before this byte of the stream"),
            OPTION_TEXT("since", since, "TIME", "Only from this timestamp or time of recording on"),
            OPTION_TEXT("until", until, "TIME", "Only before this timestamp or time of recording"),
            OPTION_TEXT("context-id", context_id, "N", "Only this context ID"),
            OPTION_TEXT("vmid", vmid, "N", "Only this virtual machine"),
            OPTION_TEXT("el", el, "N", "Only this exception level"),
            OPTION_TEXT("security", security, "STATE", "Only secure, non-secure, realm or root"),
            OPTION_FLAG("merge", merge, "Interleave the streams by timestamp"),
            {0},
        },
    .run = run_decode,
    .reads_archives = true,
};
