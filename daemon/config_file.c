#include "daemon/config_file.h"

#include "daemon/setup.h"
#include "storage/archive/bucket.h"

enum {
    HEADING_LIMIT = 48, /* inih cuts off what is longer */
    SECTION_LIMIT = 256,
};

static const Option store_keys[] = {OPTION_TEXT("path", store, NULL, NULL), {0}};
static const Option archive_keys[] = {OPTION_TEXT("to", archive.url, NULL, NULL), {0}};
static const Option link_keys[] = {OPTION_TEXT("target", target, NULL, NULL), {0}};
static const Option cause_keys[] = {OPTION_LIST("on", trigger.causes, NULL, NULL), {0}};
#define RULE_KEY(key, field) OPTION_TEXT(key, rule.field, NULL, NULL)
static const Option rule_keys[] = {RULE_KEYS(RULE_KEY), {0}};
static const Option trigger_keys[] = {
    OPTION_TEXT("before", trigger.before, NULL, NULL),
    OPTION_TEXT("after", trigger.after, NULL, NULL),
    OPTION_TEXT("holdoff", trigger.holdoff, NULL, NULL),
    OPTION_TEXT("run", trigger.command, NULL, NULL),
    OPTION_LIST("source", trigger_sources, NULL, NULL),
    {0},
};

static const struct {
    const char *name;
    const Option *keys[6];
} kinds[SECTION_COUNT] = {
    [SECTION_STORE] = {"store", {store_keys}},
    [SECTION_WEB] = {"web", {server_options}},
    [SECTION_RETENTION] = {"retention", {retention_options}},
    [SECTION_ARCHIVE] = {"archive", {archive_keys, archive_options, bucket_options}},
    [SECTION_SOURCE] = {"source",
                        {source_options, link_keys, retention_options, target_options,
                         setup_options}},
    [SECTION_TARGET] = {"target", {target_options, setup_options}},
    [SECTION_TRIGGER] = {"trigger", {cause_keys, trigger_keys}},
    [SECTION_RULE] = {"rule", {rule_keys, trigger_keys}},
};

static void section_free(void *pointer)
{
    Section *section = pointer;
    g_free(section->name);
    g_array_unref(section->settings);
    g_free(section);
}

bool config_file_refuse(const ConfigFile *file, const IniEntry *entry, const char *problem,
                        GError **error)
{
    return error_fail(error, "%s:%d: %s: %s", file->ini->path, entry->line, entry->key, problem);
}

Section *config_file_find(const ConfigFile *file, SectionKind kind, const char *name)
{
    for (unsigned i = 0; i < file->sections->len; i++) {
        Section *section = file->sections->pdata[i];
        if (section->kind == kind && same_word(section->name, name))
            return section;
    }
    return NULL;
}

static Section *section_of(const ConfigFile *file, const IniEntry *entry, GError **error)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^([A-Za-z]*)[\\s:.]*\"?(.*?)\"?$", entry->section, G_REGEX_RAW, 0);
    const char *name = parts[0] && parts[1] && parts[2] ? parts[2] : "";
    SectionKind kind = 0;
    while (kind < SECTION_COUNT && !(parts[0] && same_word(kinds[kind].name, parts[1])))
        kind++;
    Section *section = config_file_find(file, kind, name);
    const char *problem =
        kind == SECTION_COUNT || (kind >= SECTION_SOURCE) != (*name != '\0')
            ? "its section is not known; put it under [store], [web], "
              "[retention], [archive], [source NAME], [target NAME], [trigger NAME] or [rule NAME]"
        : strlen(entry->section) > HEADING_LIMIT
            ? "its section's heading is over 48 bytes; shorten the name"
        : !section && file->sections->len == SECTION_LIMIT
            ? "there are over 256 sections; leave some out"
            : NULL;
    if (problem) {
        config_file_refuse(file, entry, problem, error);
        return NULL;
    }
    if (!section) {
        section =
            g_memdup2(&(Section){kind, g_strdup(name), g_array_new(false, false, sizeof(Setting))},
                      sizeof *section);
        g_ptr_array_add(file->sections, section);
    }
    return section;
}

static bool take_entry(const ConfigFile *file, const IniEntry *entry, GError **error)
{
    Section *section = section_of(file, entry, error);
    if (!section)
        return false;
    g_autofree char *key = g_strdelimit(g_strdup(entry->key + strspn(entry->key, "-")), "_ ", '-');
    g_autoptr(GString) problem = g_string_new("not known in its section; use one of");
    Setting setting = {entry, NULL};
    for (const Option *const *table = kinds[section->kind].keys; *table; table++) {
        for (const Option *option = *table; option->name; option++) {
            g_string_append_printf(problem, " %s", option->name);
            setting.option = same_word(option->name, key) ? option : setting.option;
        }
    }
    if (!setting.option)
        return config_file_refuse(file, entry, problem->str, error);
    for (unsigned i = 0;
         setting.option->kind != G_OPTION_ARG_FILENAME_ARRAY && i < section->settings->len; i++) {
        const Setting *earlier = setting_at(section->settings, i);
        g_string_printf(problem, "it is set on line %d too; keep one", earlier->entry->line);
        if (earlier->option == setting.option)
            return config_file_refuse(file, entry, problem->str, error);
    }
    g_array_append_val(section->settings, setting);
    return true;
}

/* 1, 0, or -1 if it is neither. */
static int parse_switch(const char *text)
{
    g_autofree char *word = g_ascii_strdown(text, -1);
    if (g_strv_contains((const char *[]){"yes", "true", "on", "1", NULL}, word))
        return 1;
    return g_strv_contains((const char *[]){"no", "false", "off", "0", NULL}, word) ? 0 : -1;
}

void *config_file_keep(const ConfigFile *file, void *memory)
{
    g_ptr_array_add(file->memory, memory);
    return memory;
}

/* A relative path starts at the file's directory. A command keeps its semicolons and quotes. */
static char *value_of(const ConfigFile *file, const Setting *setting)
{
    const char *key = setting->option->name;
    const char *value = g_str_equal(key, "run") ? setting->entry->rest : setting->entry->value;
    const char *scheme = g_str_equal(key, "source") && g_str_has_prefix(value, "file:") &&
                                 !g_str_equal(value, "file:-")
                             ? "file:"
                             : "";
    bool is_path = *scheme ||
                   g_strv_contains((const char *[]){"path", "elf", "image", "tls", "source-folder",
                                                    "credentials", NULL},
                                   key) ||
                   (g_str_equal(key, "chip") && strpbrk(value, "./"));
    const char *path = value + strlen(scheme);
    g_autofree char *directory = g_path_get_dirname(file->ini->path);
    return config_file_keep(file, is_path && !g_path_is_absolute(path) && !bucket_is_url(path)
                                      ? g_strconcat(scheme, directory, "/", path, NULL)
                                      : g_strdup(value));
}

static bool apply(const ConfigFile *file, const Setting *setting, Arguments *arguments,
                  GError **error)
{
    const Option *option = setting->option;
    void *field = (char *)arguments + option->field;
    int state = parse_switch(setting->entry->value);
    if (option->kind == G_OPTION_ARG_NONE) {
        *(gboolean *)field = state > 0;
        return state >= 0 ||
               config_file_refuse(file, setting->entry, "it is a switch; write yes or no", error);
    }
    if (!*setting->entry->value)
        return config_file_refuse(file, setting->entry,
                                  "it has no value; give one, or remove the line", error);
    if (option->kind == G_OPTION_ARG_FILENAME) {
        bool is_switch = option->placeholder && *option->placeholder == '[' && state >= 0;
        *(char **)field = !is_switch ? value_of(file, setting)
                          : state    ? config_file_keep(file, g_strdup(""))
                                     : NULL;
        return true;
    }
    char **old = *(char ***)field;
    unsigned count = old ? g_strv_length(old) : 0;
    char **list = *(char ***)field = config_file_keep(file, g_new0(char *, count + 2));
    for (unsigned i = 0; i < count; i++)
        list[i] = old[i];
    list[count] = value_of(file, setting);
    return true;
}

bool config_file_apply(const ConfigFile *file, const GArray *settings, Arguments *arguments,
                       GError **error)
{
    for (unsigned i = 0; i < settings->len; i++)
        if (!apply(file, setting_at(settings, i), arguments, error))
            return false;
    return true;
}

void section_gather(GArray *settings, const Section *section)
{
    if (section)
        g_array_append_vals(settings, section->settings->data, section->settings->len);
}

bool config_file_blame(const ConfigFile *file, const GArray *settings, const GError *cause,
                       GError **error)
{
    const Setting *best = setting_at(settings, settings->len - 1);
    const char *problem = cause->message;
    size_t best_score = 0;
    for (unsigned i = 0; i < settings->len; i++) {
        const Setting *setting = setting_at(settings, i);
        g_autofree char *option = g_strconcat("--", setting->option->name, NULL);
        g_auto(GStrv) words = g_strsplit_set(setting->entry->value, "=@,", -1);
        bool is_named = g_str_has_prefix(problem, option) && strchr(" :", problem[strlen(option)]);
        size_t score = is_named ? strlen(problem) : 0;
        for (char **word = words; *word; word++)
            score += strstr(problem, g_strstrip(*word)) ? strlen(*word) : 0;
        if (score >= best_score && score) {
            best = setting;
            best_score = score;
        }
    }
    g_autoptr(GRegex) dashes = g_regex_new("^--[\\w-]+:? |(?<= )--(?=[a-z])", G_REGEX_RAW, 0, NULL);
    g_autofree char *plain = g_regex_replace_literal(dashes, problem, -1, 0, "", 0, NULL);
    return config_file_refuse(file, best->entry, plain, error);
}

const Setting *section_find(const Section *section, const char *key, const char *value)
{
    for (unsigned i = 0; section && i < section->settings->len; i++) {
        const Setting *setting = setting_at(section->settings, i);
        if (g_str_equal(setting->option->name, key) &&
            (!value || same_word(setting->entry->value, value)))
            return setting;
    }
    return NULL;
}

void config_file_clear(ConfigFile *file)
{
    g_clear_pointer(&file->sections, g_ptr_array_unref);
    g_clear_pointer(&file->memory, g_ptr_array_unref);
    g_clear_pointer(&file->ini, ini_free);
}

bool config_file_load(ConfigFile *file, const char *path, GError **error)
{
    *file = (ConfigFile){ini_load(path, error), g_ptr_array_new_with_free_func(section_free),
                         g_ptr_array_new_with_free_func(g_free)};
    for (unsigned i = 0; file->ini && i < file->ini->entries->len; i++)
        if (!take_entry(file, &g_array_index(file->ini->entries, IniEntry, i), error))
            return false;
    return file->ini != NULL;
}
