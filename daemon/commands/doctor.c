/* The command that says why trace does not come through. */
#include <stdio.h>

#include "base/number.h"
#include "daemon/input.h"
#include "recorder/doctor/doctor.h"
#include "recorder/import.h"

enum {
    DEFAULT_SECONDS = 3,
    SECONDS_LIMIT = 3600,
};

static bool examine_source(const Arguments *arguments, Diagnosis *diagnosis, GError **error)
{
    g_autofree char *spec = arguments->source    ? g_strdup(arguments->source)
                            : arguments->operand ? g_strconcat("file:", arguments->operand, NULL)
                                                 : g_strdup("orbtrace");
    Patient patient = {.source = spec, .wiring = arguments_wiring(arguments)};
    uint64_t seconds = DEFAULT_SECONDS;
    if (!arguments_framing(arguments, &patient.framing, error) ||
        (arguments->seconds &&
         !number_parse("--seconds", arguments->seconds, SECONDS_LIMIT, &seconds, error)))
        return false;
    g_autoptr(Target) target = arguments_target(arguments, error);
    Source *source = target ? source_new(spec, error) : NULL;
    if (!source)
        return false;
    patient.target = target;
    g_autoptr(Sample) sample = sample_take(source, (int64_t)seconds * G_USEC_PER_SEC);
    return doctor_examine_sample(&patient, sample, diagnosis, error);
}

static bool examine(const Arguments *arguments, Diagnosis *diagnosis, GError **error)
{
    if (arguments->source && arguments->operand)
        return error_usage(error, "doctor: --source and '%s' are two patients; give one",
                           arguments->operand);
    if (!arguments->operand || !(arguments->store || input_is_bare_name(arguments->operand) ||
                                 import_is_container(arguments->operand)))
        return examine_source(arguments, diagnosis, error);
    g_auto(Input) input = {0};
    return input_open(&input, arguments, error) &&
           doctor_examine_trace(input.trace, diagnosis, error);
}

static void print_text(const json_t *json)
{
    size_t index;
    json_t *finding;
    json_array_foreach (json_object_get(json, "findings"), index, finding) {
        g_autofree char *text = printable_text(json_text_at(finding, "text"));
        printf("%-8s %-9s %s\n", json_text_at(finding, "link"), json_text_at(finding, "health"),
               text);
    }
    g_autofree char *options = printable_text(json_text_at(json, "options"));
    if (*options && json_is_null(json_object_get(json, "broken")))
        printf("\nOptions: %s\n", options);
}

static bool run_doctor(const Arguments *arguments, GError **error)
{
    enum {
        TEXT,
        JSON
    };
    unsigned format;
    g_auto(Diagnosis) diagnosis = {0};
    diagnosis_init(&diagnosis);
    if (!arguments_format(arguments, (const char *[]){"text", "json", NULL}, &format, error) ||
        !examine(arguments, &diagnosis, error))
        return false;
    json_auto_t *json = diagnosis_json(&diagnosis);
    if (format == JSON) {
        g_autofree char *text = json_dumps(json, 0);
        puts(text);
    } else {
        print_text(json);
    }
    fflush(stdout);
    const Finding *broken = diagnosis_first_broken(&diagnosis);
    return !broken || error_fail(error, "%s is the first broken link: %s",
                                 chain_link_name(broken->link), broken->text);
}

const Command doctor_command = {
    .name = "doctor",
    .operand = "[FILE|NAME]",
    .summary = "Find the first broken link from probe to image, and its remedy",
    .example = "--source orbtrace --elf firmware.elf",
    .option_sets = OPTIONS_TARGET,
    .options =
        (const Option[]){
            OPTION_TEXT("source", source, "SPEC", "A source to listen to (default: orbtrace)"),
            OPTION_TEXT("seconds", seconds, "N", "How long to listen (default: 3)"),
            OPTION_TEXT("buffer", buffer, "NAME", "Only this buffer of a snapshot"),
            OPTION_TEXT("symfs", symfs, "DIR", "Where the files that a perf.data maps are"),
            OPTION_TEXT("format", format, "FORMAT", "text (the default) or json"),
            {0},
        },
    .run = run_doctor,
};
