#include "base/number.h"

#include <inttypes.h>

static char *without_separators(const char *text)
{
    GString *digits = g_string_ascii_down(g_string_new(text));
    g_string_replace(digits, "_", "", 0);
    return g_strstrip(g_string_free(digits, false));
}

bool number_parse(const char *what, const char *text, uint64_t most, uint64_t *value,
                  GError **error)
{
    g_autofree char *digits = without_separators(text);
    unsigned base = g_str_has_prefix(digits, "0x") ? 16 : g_str_has_prefix(digits, "0b") ? 2 : 10;
    const char *start = base != 10 ? digits + 2 : digits + (*digits == '+');
    guint64 parsed;
    if (!g_ascii_string_to_unsigned(start, base, 0, most, &parsed, NULL)) {
        /* A small bound is of a count, and a large one of an address or a register. */
        g_autofree char *bound = most < UINT32_MAX / 2 ? g_strdup_printf("%" PRIu64, most)
                                                       : g_strdup_printf("0x%" PRIX64, most);
        return error_usage(error,
                           "%s: '%s' is not a number from 0 to %s; write one in that range, in "
                           "decimal or in hex after 0x",
                           what, text, bound);
    }
    *value = parsed;
    return true;
}

bool number_parse_scaled(const char *what, const char *text, uint64_t *value, GError **error)
{
    if (number_parse(what, text, UINT64_MAX, value, NULL))
        return true;
    g_autoptr(GString) plain = g_string_new(text);
    g_string_replace(plain, "\u00A0", " ", 0); /* as sizes are printed, and so pasted */
    g_autofree char *digits = without_separators(plain->str);
    char *unit;
    double number = g_ascii_strtod(digits, &unit);
    bool valid = unit != digits;
    g_strchug(unit);
    const char *const prefixes = "kmgt";
    const char *prefix = *unit ? strchr(prefixes, *unit) : NULL;
    if (prefix) {
        bool binary = *++unit == 'i';
        unit += binary;
        for (const char *step = prefixes; step <= prefix; step++)
            number *= binary ? 1024 : 1000;
    }
    const char *const units[] = {"", "b", "hz", NULL};
    if (!valid || !g_strv_contains(units, unit) || !(number >= 0 && number < 0x1p63))
        return error_usage(error, "%s: '%s' is not a quantity; write it like 8000000, 8M or 64MiB",
                           what, text);
    *value = (uint64_t)(number + 0.5); // NOLINT(bugprone-incorrect-roundings): never negative
    return true;
}

static bool parse_microseconds(const char *what, const char *text, double *microseconds,
                               GError **error)
{
    static const struct {
        const char *names[6];
        double length;
    } units[] = {
        {{"ns"}, 0.001},
        {{"us", "µs", "μs"}, 1},
        {{"ms"}, G_TIME_SPAN_MILLISECOND},
        {{"s", "sec", "secs", "second", "seconds"}, G_TIME_SPAN_SECOND},
        {{"m", "min", "mins", "minute", "minutes"}, G_TIME_SPAN_MINUTE},
        {{"h", "hr", "hour", "hours"}, G_TIME_SPAN_HOUR},
        {{"d", "day", "days"}, G_TIME_SPAN_DAY},
        {{"w", "week", "weeks"}, 7 * G_TIME_SPAN_DAY},
    };
    const double longest = 100.0 * 365 * G_TIME_SPAN_DAY;
    g_autofree char *digits = without_separators(text);
    char *unit;
    double number = g_ascii_strtod(digits, &unit);
    bool valid = unit != digits && number >= 0;
    g_strchug(unit);
    for (size_t i = 0; valid && i < G_N_ELEMENTS(units); i++) {
        double length = number * units[i].length;
        if ((g_strv_contains(units[i].names, unit) || (!*unit && number == 0)) &&
            length <= longest) {
            *microseconds = length;
            return true;
        }
    }
    return error_usage(
        error, "%s: '%s' is not a length of time; write it like 500ms, 10s, 2h or 7d", what, text);
}

bool number_parse_duration(const char *what, const char *text, int64_t *microseconds,
                           GError **error)
{
    double length;
    if (!parse_microseconds(what, text, &length, error))
        return false;
    *microseconds = (int64_t)length;
    return true;
}

bool number_parse_nanoseconds(const char *what, const char *text, int64_t *nanoseconds,
                              GError **error)
{
    double length;
    if (!parse_microseconds(what, text, &length, error))
        return false;
    *nanoseconds =
        (int64_t)(length * 1000 + 0.5); // NOLINT(bugprone-incorrect-roundings): not negative
    return true;
}
