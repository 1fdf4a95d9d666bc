/* The INI form of a recipe, which docs/reference/setup.md describes. */
#include "base/embed.h"
#include "base/ini.h"
#include "base/number.h"
#include "recorder/setup/recipe.h"

EMBED_FILE(nrf52840, "recorder/setup/chips/nrf52840.ini");
EMBED_FILE(stm32f4, "recorder/setup/chips/stm32f4.ini");
EMBED_FILE(stm32h7, "recorder/setup/chips/stm32h7.ini");

enum {
    ACTION_LIMIT = 1000,
    HIGHEST_CTI_TRIGGER = 31,
};

static const struct {
    const char *key;
    const char *form;
    unsigned numbers;
} action_forms[] = {
    [ACTION_WRITE] = {"write", "ADDRESS VALUE", 2},
    [ACTION_SET] = {"set", "ADDRESS MASK VALUE", 3},
    [ACTION_KEEP] = {"keep", "ADDRESS MASK VALUE", 3},
    [ACTION_WAIT] = {"wait", "ADDRESS MASK VALUE", 3},
    [ACTION_UNLOCK] = {"unlock", "ADDRESS", 1},
    [ACTION_FUNNEL] = {"funnel", "ADDRESS INPUTS", 2},
    [ACTION_FIFO] = {"fifo", "ADDRESS", 1},
};

typedef struct Reading {
    Recipe *recipe;
    const Ini *ini;
    const char *core_sections[CORE_LIMIT];
    const IniEntry *entry;
    const char *what; /* the file, section and key */
} Reading;

static Ini *load(const char *chip, GError **error)
{
    g_autoptr(GBytes) content = same_word(chip, "nrf52840")  ? EMBEDDED_BYTES(nrf52840)
                                : same_word(chip, "stm32f4") ? EMBEDDED_BYTES(stm32f4)
                                : same_word(chip, "stm32h7") ? EMBEDDED_BYTES(stm32h7)
                                                             : NULL;
    if (content)
        return ini_from_bytes(chip, content, error);
    if (strpbrk(chip, "/.") || g_file_test(chip, G_FILE_TEST_EXISTS))
        return ini_load(chip, error);
    error_usage(error, "--chip %s: no such recipe; use nrf52840, stm32f4, stm32h7 or a file", chip);
    return NULL;
}

static char **split_words(const char *text)
{
    return g_regex_split_simple("[ \t,]+", text, G_REGEX_RAW, 0);
}

static bool unknown_key(const Reading *reading, const char *known, GError **error)
{
    return error_usage(error, "%s: no such key; use %s", reading->what, known);
}

static bool read_widths(const Reading *reading, GError **error)
{
    g_auto(GStrv) words = split_words(reading->entry->value);
    reading->recipe->widths = 0;
    for (char **word = words; *word; word++) {
        int width;
        if (!recipe_parse_index(reading->what, *word, WIDTH_LIMIT, &width, error))
            return false;
        reading->recipe->widths |= width ? BIT(width - 1) : 0;
    }
    return true;
}

static bool read_chip_key(const Reading *reading, GError **error)
{
    Recipe *recipe = reading->recipe;
    const char *key = reading->entry->key;
    const char *value = reading->entry->value;
    if (same_word(key, "tpiu"))
        return recipe_parse_address(reading->what, value, &recipe->tpiu, error);
    if (same_word(key, "swo"))
        return recipe_parse_address(reading->what, value, &recipe->swo, error);
    if (same_word(key, "target"))
        return recipe_parse_index(reading->what, value, G_MAXUINT8, &recipe->target, error);
    if (same_word(key, "widths"))
        return read_widths(reading, error);
    if (!same_word(key, "trace-hz"))
        return unknown_key(reading, "tpiu, swo, widths, trace-hz or target", error);
    recipe->runs_on_cpu_clock = same_word(value, "cpu");
    return recipe->runs_on_cpu_clock ||
           number_parse_scaled(reading->what, value, &recipe->trace_hz, error);
}

static ChipCore *core_of_section(Reading *reading, GError **error)
{
    Recipe *recipe = reading->recipe;
    for (unsigned i = 0; i < recipe->core_count; i++)
        if (same_word(reading->core_sections[i], reading->entry->section))
            return &recipe->cores[i];
    ChipCore *core = recipe_add_core(recipe, reading->what, error);
    if (core)
        reading->core_sections[core - recipe->cores] = reading->entry->section;
    return core;
}

static bool read_core_key(Reading *reading, GError **error)
{
    const char *what = reading->what;
    const char *key = reading->entry->key;
    const char *value = reading->entry->value;
    ChipCore *core = core_of_section(reading, error);
    if (!core)
        return false;
    if (same_word(key, "etm"))
        return recipe_parse_address(what, value, &core->etm, error);
    if (same_word(key, "cti"))
        return recipe_parse_address(what, value, &core->cti, error);
    if (same_word(key, "cti-in"))
        return recipe_parse_index(what, value, HIGHEST_CTI_TRIGGER, &core->cti_in, error);
    if (same_word(key, "cti-out"))
        return recipe_parse_index(what, value, HIGHEST_CTI_TRIGGER, &core->cti_out, error);
    if (same_word(key, "target"))
        return recipe_parse_index(what, value, G_MAXUINT8, &core->target, error);
    if (!same_word(key, "type"))
        return unknown_key(reading, "type, etm, cti, cti-in, cti-out or target", error);
    core->type = core_find(value, error);
    if (!core->type)
        g_prefix_error(error, "%s: ", what);
    return core->type != NULL;
}

static bool read_action(const Reading *reading, int port, GError **error)
{
    const char *what = reading->what;
    Action action = {.port = port};
    while (!same_word(action_forms[action.kind].key, reading->entry->key))
        if (++action.kind == G_N_ELEMENTS(action_forms))
            return unknown_key(reading, "write, set, keep, wait, unlock, funnel or fifo", error);
    g_auto(GStrv) words = split_words(reading->entry->value);
    unsigned count = action_forms[action.kind].numbers;
    if (g_strv_length(words) != count)
        return error_usage(error, "%s: '%s' has the wrong count of numbers; write %s", what,
                           reading->entry->value, action_forms[action.kind].form);
    if (!recipe_parse_address(what, words[0], &action.address, error) ||
        (count == 3 && !recipe_parse_word(what, words[1], &action.mask, error)) ||
        (count > 1 && !recipe_parse_word(what, words[count - 1], &action.value, error)))
        return false;
    if (count == 3 && action.value & ~action.mask)
        return error_usage(error, "%s: the value %s has bits outside the mask %s; write %s", what,
                           words[2], words[1], action_forms[action.kind].form);
    g_array_append_val(reading->recipe->actions, action);
    return reading->recipe->actions->len <= ACTION_LIMIT ||
           error_usage(error, "%s: more than %d steps; leave some out", what, ACTION_LIMIT);
}

/* A second value would silently replace the first. */
static bool is_only_value(const Reading *reading, GError **error)
{
    const IniEntry *entry = reading->entry;
    return ini_get(reading->ini, entry->section, entry->key) == entry->value ||
           error_usage(error, "%s: it is given twice; keep one, or name each core as in [core 1]",
                       reading->what);
}

static bool read_entry(Reading *reading, GError **error)
{
    g_auto(GStrv) words = split_words(reading->entry->section);
    unsigned count = g_strv_length(words);
    guint64 width;
    if (count == 1 && same_word(words[0], "chip"))
        return is_only_value(reading, error) && read_chip_key(reading, error);
    if (same_word(words[0], "core"))
        return is_only_value(reading, error) && read_core_key(reading, error);
    if (count == 1 && same_word(words[0], "port"))
        return read_action(reading, FOR_ANY_PORT, error);
    if (count == 2 && same_word(words[0], "port")) {
        if (same_word(words[1], "swo"))
            return read_action(reading, FOR_SWO, error);
        if (same_word(words[1], "parallel"))
            return read_action(reading, FOR_PARALLEL, error);
        if (g_ascii_string_to_unsigned(words[1], 10, 1, WIDTH_LIMIT, &width, NULL))
            return read_action(reading, (int)width, error);
    }
    return error_usage(error,
                       "%s: no such section; use [chip], [core NAME], [port], [port swo], "
                       "[port parallel] or [port WIDTH]",
                       reading->what);
}

bool recipe_read(Recipe *recipe, const char *chip, GError **error)
{
    g_autoptr(Ini) ini = load(chip, error);
    if (!ini)
        return false;
    Reading reading = {.recipe = recipe, .ini = ini};
    for (unsigned i = 0; i < ini->entries->len; i++) {
        const IniEntry *entry = reading.entry = &g_array_index(ini->entries, IniEntry, i);
        g_autofree char *what = g_strdup_printf("%s: [%s] %s", chip, entry->section, entry->key);
        reading.what = what;
        if (!read_entry(&reading, error))
            return false;
    }
    for (unsigned i = 0; i < MAX(recipe->core_count, 1); i++) {
        const char *section = recipe->core_count ? reading.core_sections[i] : "core";
        if (!ini_require(ini, section, "type", error) ||
            (recipe->cores[i].type->profile != PROFILE_M &&
             !ini_require(ini, section, "etm", error)))
            return false;
    }
    return true;
}
