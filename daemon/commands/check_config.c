/* The command that checks a configuration file, and says what it would record. */
#include <stdio.h>

#include "daemon/config.h"

static bool run_check_config(const Arguments *arguments, GError **error)
{
    g_autoptr(Config) config = config_load(arguments->operand, error);
    for (unsigned i = 0; config && i < config->posts->len; i++) {
        const Post *post = config->posts->pdata[i];
        const Policy *policy = &post->options.policy;
        const Watchlist *list = policy->watchlist;
        g_autoptr(GString) counts = g_string_new(NULL);
        if (list->rules->len)
            g_string_append_printf(counts, ", rules: %u", list->rules->len);
        if (list->watched)
            g_string_append_printf(counts, ", watches: %u", g_strv_length(list->watched));
        g_autofree char *line =
            g_strdup_printf("%s: %s, triggers: %u%s%s", post->name ? post->name : "no [source]",
                            post->name ? post->options.source : "any ORBTrace",
                            list->triggers->len - list->rules->len, counts->str,
                            limits_allow_deleting(&policy->limits)
                                ? ""
                                : ", no retention: it pauses when the disk is full");
        g_autofree char *shown = printable_text(line);
        puts(shown);
    }
    return config != NULL;
}

const Command check_config_command = {
    .name = "check-config",
    .operand = "FILE",
    .summary = "Check a configuration file, and the files that it names",
    .example = "/etc/tracekeep/tracekeep.ini",
    .run = run_check_config,
};
