#include "analysis/coverage/floor.h"

static const char *const NAMES[MEASURE_COUNT] = {"functions", "lines", "branches", "instructions"};

static bool parse_item(const char *item, CoverageFloor *floor)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^\\s*(\\w+)\\s*=\\s*([0-9]+(?:\\.[0-9]*)?)\\s*%?\\s*$", item, 0, 0);
    for (Measure measure = 0; g_strv_length(parts) > 2 && measure < MEASURE_COUNT; measure++) {
        if (g_ascii_strcasecmp(parts[1], NAMES[measure]) == 0 && !floor->is_set[measure]) {
            floor->is_set[measure] = true;
            floor->percent[measure] = g_ascii_strtod(parts[2], NULL);
            return floor->percent[measure] <= 100;
        }
    }
    return false;
}

bool coverage_floor_parse(const char *text, CoverageFloor *floor, GError **error)
{
    *floor = (CoverageFloor){0};
    g_auto(GStrv) items = g_strsplit(text, ",", 0);
    bool is_valid = *items;
    for (char **item = items; is_valid && *item; item++)
        is_valid = parse_item(*item, floor);
    return is_valid || error_usage(error,
                                   "--at-least %s: not understood; give percentages of functions, "
                                   "lines, branches or instructions, each once, as in "
                                   "lines=90,branches=80",
                                   text);
}

static bool add_shortfalls(const CoverageFloor *floor, const MeasuredImage *image,
                           GString *shortfalls, GError **error)
{
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++) {
        Share share = image->shares[measure];
        if (!floor->is_set[measure])
            continue;
        if (!g_tree_nnodes(image->files) || (measure == MEASURE_LINES && !share.of))
            return error_fail(error,
                              "--at-least: %s does not tell how many %s it has; give --elf a build "
                              "with -g",
                              image->named->name, NAMES[measure]);
        if (share.of && (double)(100 * share.reached) / (double)share.of < floor->percent[measure])
            g_string_append_printf(
                shortfalls, "%s%s has %" PRIu64 " of %" PRIu64 " %s, which is under %g%%",
                shortfalls->len ? ", and " : "", image->named->name, share.reached, share.of,
                NAMES[measure], floor->percent[measure]);
    }
    return true;
}

/* A gap can only hide code that ran, whereas the wrong image can credit code that did not. */
bool coverage_floor_check(const CoverageFloor *floor, const Gathered *gathered, GError **error)
{
    g_autoptr(GPtrArray) images = measure_images(gathered);
    if (gathered->warnings || !images->len)
        return error_fail(error,
                          "--at-least: the trace disagrees with its image or has none, so it "
                          "proves no coverage; give --elf the build that ran");
    g_autoptr(GString) shortfalls = g_string_new(NULL);
    for (unsigned i = 0; i < images->len; i++)
        if (!add_shortfalls(floor, images->pdata[i], shortfalls, error))
            return false;
    return !shortfalls->len ||
           error_fail(error, "coverage: %s; --by missed lists what never ran", shortfalls->str);
}
