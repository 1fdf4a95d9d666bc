#include "daemon/arguments.h"

#include "base/number.h"
#include "decode/target/target_options.h"

const char *arguments_store(const Arguments *arguments)
{
    if (arguments->store)
        return arguments->store;
    g_autofree char *path = g_build_filename(g_get_user_data_dir(), "tracekeep", NULL);
    return g_intern_string(path);
}

static bool parse_each(Target *target, char **values,
                       bool (*parse)(Target *, const char *, GError **), GError **error)
{
    for (; values && *values; values++)
        if (!parse(target, *values, error))
            return false;
    return true;
}

Target *arguments_target(const Arguments *arguments, GError **error)
{
    g_autoptr(Target) target = target_new();
    bool valid =
        (!arguments->core || target_parse_core(target, arguments->core, error)) &&
        (!arguments->cpu_hz ||
         number_parse_scaled("--cpu-hz", arguments->cpu_hz, &target->cpu_hz, error)) &&
        (!arguments->timestamp_hz || number_parse_scaled("--timestamp-hz", arguments->timestamp_hz,
                                                         &target->timestamp_hz, error)) &&
        parse_each(target, arguments->trace, target_parse_trace, error) &&
        parse_each(target, arguments->elf, target_parse_elf, error) &&
        parse_each(target, arguments->image, target_parse_image, error);
    return valid ? g_steal_pointer(&target) : NULL;
}

WiringOptions arguments_wiring(const Arguments *arguments)
{
    return (WiringOptions){arguments->swo,  arguments->baud, arguments->manchester,
                           arguments->pins, arguments->ctl,  arguments->port};
}

bool arguments_framing(const Arguments *arguments, Framing *framing, GError **error)
{
    *framing = FRAMING_AUTO;
    return !arguments->framing || framing_from_name(arguments->framing, framing, error);
}

bool arguments_want_json(const Arguments *arguments, bool *wanted, GError **error)
{
    unsigned index;
    bool known = arguments_format(arguments, (const char *[]){"text", "json", NULL}, &index, error);
    *wanted = index == 1;
    return known;
}

bool arguments_format(const Arguments *arguments, const char *const *names, unsigned *index,
                      GError **error)
{
    for (*index = 0; names[*index]; ++*index)
        if (!arguments->format || g_ascii_strcasecmp(names[*index], arguments->format) == 0)
            return true;
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    return error_usage(error, "--format %s: not known; use one of %s", arguments->format, known);
}
