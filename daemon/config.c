#include "daemon/config.h"

#include "daemon/archive.h"
#include "daemon/config_file.h"
#include "storage/archive/bucket.h"

static bool applies_to(const Section *section, const char *source)
{
    return !section_find(section, "source", NULL) || section_find(section, "source", source);
}

static Rule *read_rule(const ConfigFile *file, const Section *section, const Target *target,
                       GError **error)
{
    Arguments given = {0};
    g_autoptr(GError) cause = NULL;
    if (!config_file_apply(file, section->settings, &given, error))
        return NULL;
    Rule *rule = rule_new(section->name, &given.rule, target, &cause);
    if (!rule)
        config_file_blame(file, section->settings, cause, error);
    return rule;
}

/* A rule is a trigger whose cause is its violation. */
static bool add_trigger(const ConfigFile *file, const Section *section, Post *post, GError **error)
{
    Arguments given = {0};
    g_autoptr(GError) cause = NULL;
    if (!config_file_apply(file, section->settings, &given, error))
        return false;
    for (unsigned i = 0; i < section->settings->len; i++) {
        const Setting *setting = setting_at(section->settings, i);
        if (g_str_equal(setting->option->name, "source") &&
            !config_file_find(file, SECTION_SOURCE, setting->entry->value))
            return config_file_refuse(file, setting->entry,
                                      "no [source] section has that name; correct it", error);
    }
    if (section->kind == SECTION_TRIGGER && !given.trigger.causes)
        return config_file_refuse(file, setting_at(section->settings, 0)->entry,
                                  "its trigger has no cause; add a line such as on = fault", error);
    if (!applies_to(section, post->name))
        return true;
    Watchlist *list = post->options.policy.watchlist;
    Rule *rule = NULL;
    if (section->kind == SECTION_RULE && !(rule = read_rule(file, section, post->target, error)))
        return false;
    return (rule ? watchlist_add_rule(list, rule, &given.trigger, &cause)
                 : watchlist_add(list, section->name, &given.trigger, post->target, &cause)) ||
           config_file_blame(file, section->settings, cause, error);
}

static void describe(const Setting *setting, GString *text)
{
    g_string_append_printf(text, "%s=%s\n", setting->option->name, setting->entry->value);
}

static bool is_among(const Option *option, const Option *table)
{
    while (table->name && table != option)
        table++;
    return table == option;
}

/* A description can change in mid-recording, unless a target's set-up was planned from it. */
static void sort_settings(const GArray *settings, Post *post)
{
    static const char *const described[] = {
        "elf", "image", "core", "trace", "cpu-hz", "timestamp-hz", "follow-elf", "target", NULL};
    GString *connection = g_string_new(NULL);
    GString *target = g_string_new(NULL);
    for (unsigned i = 0; i < settings->len; i++) {
        const Setting *setting = setting_at(settings, i);
        if (!is_among(setting->option, retention_options) &&
            !g_str_equal(setting->option->name, "watch-function"))
            describe(setting, !post->plan && g_strv_contains(described, setting->option->name)
                                  ? target
                                  : connection);
    }
    post->connection_settings = g_string_free(connection, false);
    post->target_settings = g_string_free(target, false);
}

/* With no section, it is the post that adopts probes. */
static bool add_post(const ConfigFile *file, Config *config, const Section *section, GError **error)
{
    const Setting *link = section_find(section, "target", NULL);
    const Section *target =
        link ? config_file_find(file, SECTION_TARGET, link->entry->value) : NULL;
    if (link && !target)
        return config_file_refuse(file, link->entry,
                                  "no [target] section has that name; correct it", error);
    if (section && !section_find(section, "source", NULL))
        return config_file_refuse(
            file, setting_at(section->settings, 0)->entry,
            "its section names no source; add a line such as source = orbtrace", error);
    g_autoptr(GArray) settings = g_array_new(false, false, sizeof(Setting));
    section_gather(settings, config_file_find(file, SECTION_RETENTION, ""));
    section_gather(settings, target);
    section_gather(settings, section);
    Arguments *arguments = config_file_keep(file, g_new0(Arguments, 1));
    if (!config_file_apply(file, settings, arguments, error))
        return false;
    arguments->store = config->general.store;
    arguments->name = section ? config_file_keep(file, g_strdup(section->name)) : NULL;
    g_autoptr(GError) cause = NULL;
    Post *post = post_new(arguments, &cause);
    if (!post)
        return config_file_blame(file, settings, cause, error);
    g_ptr_array_add(config->posts, post);
    post->options.persistence = arguments->once ? RECORD_ONCE : RECORD_ALWAYS;
    sort_settings(settings, post);
    for (unsigned i = 0; i < file->sections->len; i++) {
        const Section *other = file->sections->pdata[i];
        if (other->kind >= SECTION_TRIGGER && !add_trigger(file, other, post, error))
            return false;
    }
    return true;
}

/* So that a mistake shows even in one that no source uses yet. */
static bool check_target(const ConfigFile *file, const Section *section, GError **error)
{
    Arguments arguments = {0};
    g_autoptr(GError) cause = NULL;
    if (!config_file_apply(file, section->settings, &arguments, error))
        return false;
    g_autoptr(Target) target = arguments_target(&arguments, &cause);
    return target || config_file_blame(file, section->settings, cause, error);
}

static bool check_urls(const ConfigFile *file, const GArray *settings, GError **error)
{
    for (unsigned i = 0; i < settings->len; i++) {
        const IniEntry *entry = setting_at(settings, i)->entry;
        g_autoptr(GError) cause = NULL;
        if (g_str_equal(setting_at(settings, i)->option->name, "to") || bucket_is_url(entry->value))
            g_free(bucket_url_parse(entry->value, &cause));
        if (cause)
            return config_file_refuse(file, entry, strchr(cause->message, ' ') + 1, error);
    }
    return true;
}

static bool read_general(const ConfigFile *file, Config *config, GError **error)
{
    g_autoptr(GArray) settings = g_array_new(false, false, sizeof(Setting));
    section_gather(settings, config_file_find(file, SECTION_STORE, ""));
    section_gather(settings, config_file_find(file, SECTION_WEB, ""));
    section_gather(settings, config_file_find(file, SECTION_ARCHIVE, ""));
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < settings->len; i++)
        describe(setting_at(settings, i), text);
    config->general_settings = g_string_free(text, false);
    g_autoptr(GError) cause = NULL;
    return config_file_apply(file, settings, &config->general, error) &&
           check_urls(file, settings, error) &&
           ((server_check(&config->general.server, &cause) &&
             archive_options_parse(&config->general, &(SenderOptions){0}, &cause)) ||
            config_file_blame(file, settings, cause, error));
}

static bool read_posts(const ConfigFile *file, Config *config, GError **error)
{
    if (!read_general(file, config, error))
        return false;
    for (unsigned i = 0; i < file->sections->len; i++) {
        const Section *section = file->sections->pdata[i];
        if ((section->kind == SECTION_SOURCE && !add_post(file, config, section, error)) ||
            (section->kind == SECTION_TARGET && !check_target(file, section, error)))
            return false;
    }
    return config->posts->len || add_post(file, config, NULL, error);
}

Config *config_load(const char *path, GError **error)
{
    g_auto(ConfigFile) file = {0};
    if (!config_file_load(&file, path, error))
        return NULL;
    g_autoptr(Config) config = g_new0(Config, 1);
    config->posts = g_ptr_array_new_with_free_func((GDestroyNotify)post_free);
    config->memory = g_ptr_array_ref(file.memory);
    return read_posts(&file, config, error) ? g_steal_pointer(&config) : NULL;
}

GPtrArray *config_load_rules(const char *path, const char *capture, GError **error)
{
    g_auto(ConfigFile) file = {0};
    if (!config_file_load(&file, path, error))
        return NULL;
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func((GDestroyNotify)rule_free);
    bool is_source = config_file_find(&file, SECTION_SOURCE, capture) != NULL;
    for (unsigned i = 0; i < file.sections->len; i++) {
        const Section *section = file.sections->pdata[i];
        if (section->kind != SECTION_RULE || (is_source && !applies_to(section, capture)))
            continue;
        Rule *rule = read_rule(&file, section, NULL, error);
        if (!rule)
            return NULL;
        g_ptr_array_add(rules, rule);
    }
    if (rules->len && rules->len <= RULE_LIMIT)
        return g_steal_pointer(&rules);
    error_fail(error, "%s: it has %u rules for %s; give it from 1 to %d [rule NAME] sections", path,
               rules->len, capture, RULE_LIMIT);
    return NULL;
}

void config_free(Config *config)
{
    g_ptr_array_unref(config->posts);
    g_ptr_array_unref(config->memory);
    g_free(config->general_settings);
    g_free(config);
}
