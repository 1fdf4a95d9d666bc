#include "daemon/command.h"

#include "base/spelling.h"
#include "daemon/archive.h"
#include "daemon/setup.h"
#include "storage/archive/bucket.h"

static void add_options(GArray *entries, const Option *options, Arguments *arguments)
{
    for (const Option *option = options; option && option->name; option++) {
        GOptionEntry entry = {.long_name = option->name,
                              .arg = option->kind,
                              .arg_data = (char *)arguments + option->field,
                              .description = option->help,
                              .arg_description = option->placeholder};
        g_array_append_val(entries, entry);
    }
}

static void free_value(void *pointer)
{
    const GOptionEntry *entry = pointer;
    if (entry->arg == G_OPTION_ARG_FILENAME)
        g_free(*(char **)entry->arg_data);
    if (entry->arg == G_OPTION_ARG_FILENAME_ARRAY)
        g_strfreev(*(char ***)entry->arg_data);
}

/* GLib has no optional values but for callbacks, so one that is left out is made empty. */
static void fill_optional_values(const GArray *entries, char **words)
{
    for (const GOptionEntry *entry = (GOptionEntry *)entries->data; entry->long_name; entry++) {
        if (!entry->arg_description || *entry->arg_description != '[')
            continue;
        for (char **word = words; *word; word++) {
            if (g_str_has_prefix(*word, "--") && g_str_equal(*word + 2, entry->long_name) &&
                (!word[1] || *word[1] == '-')) {
                g_free(*word);
                *word = g_strdup_printf("--%s=", entry->long_name);
            }
        }
    }
}

static bool refuse_option(const Command *command, const GArray *entries, const GError *cause,
                          GError **error)
{
    const char *dashes =
        cause->code == G_OPTION_ERROR_UNKNOWN_OPTION ? strstr(cause->message, " -") : NULL;
    if (dashes) {
        const char *start = dashes + strspn(dashes, " -");
        g_autofree char *typed = g_strndup(start, strcspn(start, "="));
        Guess guess = {.typed = typed};
        for (const GOptionEntry *entry = (GOptionEntry *)entries->data; entry->long_name; entry++)
            guess_consider(&guess, entry->long_name);
        if (guess.best)
            return error_usage(error, "%s: %s; did you mean --%s?", command->name, cause->message,
                               guess.best);
    }
    return error_usage(error, "%s: %s; see tracekeep %s --help", command->name, cause->message,
                       command->name);
}

bool command_run(const Command *command, char **argv, GError **error)
{
    Arguments arguments = {0};
    g_autoptr(GArray) entries = g_array_new(true, true, sizeof(GOptionEntry));
    g_array_set_clear_func(entries, free_value);
    const struct {
        unsigned set; /* 0 for all commands */
        const Option *options;
    } groups[] = {
        {0, command->reads_archives ? store_or_url_options : common_options},
        {OPTIONS_SOURCE, name_options},
        {OPTIONS_SOURCE, source_options},
        {0, command->options},
        {OPTIONS_SERVER, server_options},
        {OPTIONS_SOURCE, retention_options},
        {OPTIONS_SOURCE, trigger_options},
        {OPTIONS_RANGE, range_options},
        {OPTIONS_INPUT, input_options},
        {OPTIONS_TARGET, target_options},
        {OPTIONS_SETUP, setup_options},
        {OPTIONS_ARCHIVE, archive_options},
        {command->reads_archives ? 0 : OPTIONS_ARCHIVE, bucket_options},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++)
        if (!groups[i].set || (command->option_sets & groups[i].set))
            add_options(entries, groups[i].options, &arguments);

    g_autofree char *program = g_strconcat("tracekeep ", command->name, NULL);
    g_autofree char *example = g_strdup_printf("Example:\n  %s %s\n", program, command->example);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(command->operand);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_description(context, example);
    g_option_context_add_main_entries(context, (GOptionEntry *)entries->data, NULL);
    g_auto(GStrv) rest = g_strdupv(argv);
    fill_optional_values(entries, rest);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &rest, &cause))
        return refuse_option(command, entries, cause, error);

    char **operands = rest + 1 + (g_strcmp0(rest[1], "--") == 0);
    if (command->operand && *command->operand != '[' && !operands[0])
        return error_usage(error, "%s: %s is missing; see %s --help", command->name,
                           command->operand, program);
    const char *extra = operands[command->operand && operands[0] ? 1 : 0];
    if (extra && !(command->operand && g_str_has_suffix(command->operand, "...")))
        return error_usage(error, "%s: '%s' is one argument too many; see %s --help", command->name,
                           extra, program);
    arguments.operand = operands[0];
    arguments.operands = operands;
    for (const GOptionEntry *entry = (GOptionEntry *)entries->data; entry->long_name; entry++) {
        Option option = {.kind = entry->arg, .field = (char *)entry->arg_data - (char *)&arguments};
        if (arguments.config && entry->arg_data != &arguments.config &&
            option_is_given(&option, &arguments))
            return error_usage(error,
                               "--%s: with --config, all settings are in the file; move it there",
                               entry->long_name);
    }
    if (bucket_is_url(arguments.store) && !command->reads_archives)
        return error_usage(error, "%s: an archive can only be read; give it a store's directory",
                           command->name);
    Arguments resolved = arguments;
    return archive_resolve_store(&resolved, error) && command->run(&resolved, error);
}
