/* The command that lists what is plugged in. */
#include <stdio.h>

#include "base/json.h"
#include "base/log.h"
#include "capture/source.h"
#include "daemon/command.h"
#include "recorder/station.h"

static void print_as_json(const GPtrArray *all)
{
    json_t *probes = json_array();
    for (unsigned i = 0; i < all->len; i++)
        json_array_append_new(probes, station_probe_json(all->pdata[i]));
    json_auto_t *json = json_pack("{so}", "probes", probes);
    print_json(json);
}

/* A device chooses its own strings, so they are escaped. */
static void print_table(const GPtrArray *all)
{
    printf("%-16s  %-18s  %-8s  %s\n", "MODEL", "VERSION", "CAN OPEN", "SOURCE");
    for (unsigned i = 0; i < all->len; i++) {
        const Attached *attached = all->pdata[i];
        g_autofree char *model = g_strescape(attached->model, NULL);
        g_autofree char *version = g_strescape(attached->version ? attached->version : "-", NULL);
        g_autofree char *spec = g_strescape(attached->spec, NULL);
        g_autofree char *quoted = strpbrk(spec, " '\\$`;&|<>()*?") ? g_shell_quote(spec) : NULL;
        printf("%-16s  %-18s  %-8s  --source %s\n", model, version,
               attached->problem ? "no" : "yes", quoted ? quoted : spec);
        if (attached->problem)
            log_notice("%s", attached->problem->message);
    }
}

static bool run_probes(const Arguments *arguments, GError **error)
{
    bool json;
    if (!arguments_want_json(arguments, &json, error))
        return false;
    g_autoptr(GPtrArray) all = source_list_attached();
    if (json)
        print_as_json(all);
    else if (all->len > 0)
        print_table(all);
    else
        log_notice("probes: none found; plug one in, or name another device as usb:VID:PID");
    return true;
}

const Command probes_command = {
    .name = "probes",
    .summary = "List the probes that are plugged in, each with its --source",
    .example = "--format json",
    .options = (const Option[]){OPTION_TEXT_OR_JSON, {0}},
    .run = run_probes,
};
