/* The values of a command line or a configuration, and what the common ones mean.
 * Threads: any. */
#pragma once

#include "analysis/answers/search.h"
#include "analysis/report/report.h"
#include "base/text.h"
#include "capture/framing.h"
#include "capture/pins/wiring.h"
#include "recorder/setup/request.h"
#include "recorder/triggers/trigger.h"
#include "web/server.h"

/* What a profile is compared with. */
typedef struct OtherInput {
    char *operand;
    char **elf;
    char *from;
    char *to;
    char *since;
    char *until;
    char *note;
} OtherInput;

typedef struct ArchiveText {
    char *url;
    char *appliance;
    char **send;
    char *upload_rate;
    char *credentials;
    char *cache_size;
} ArchiveText;

/* Values are kept as typed, and checked by the command that needs them. */
typedef struct Arguments {
    const char *operand;
    char *const *operands; /* all of them, of which that is the first */
    char *store;
    char *name;
    char *format;
    char *output;
    char *seconds;
    char *threads;
    char *from;
    char *to;
    char *since;
    char *until;
    char *context_id;
    char *vmid;
    char *el;
    char *security;
    gboolean merge;
    char *note;
    char *text;
    char *at;
    gboolean rebuilt;
    gboolean all;

    SearchText search;
    BeforeText spot;
    OtherInput other;
    char *top;
    char *task;
    gboolean callers;
    char *limit;
    gboolean status;
    gboolean discard;

    ArchiveText archive;
    ServerOptions server;
    gboolean demo;
    char *role;
    gboolean renew;

    char *source;
    char *config;
    char *max_size;
    char *max_age;
    char *min_free;
    char *pinned_size;
    char *commit_interval;
    TriggerText trigger;
    char **trigger_sources;
    RuleText rule;
    char *rules;
    char *junit;
    char **watched;
    char **watches_added;
    char **watches_removed;
    gboolean past;
    char *target;
    gboolean follow_elf;
    gboolean once;
    char *orbflow_port;
    char **id_ports;

    char *openocd;
    char *script;
    SetupRequest setup;

    char *buffer;
    char *id;
    char *symfs;

    char *by;
    char *at_least;
    char *line;
    char *address;
    char *stimulus_port;

    char **elf;
    char **image;
    char **trace;
    char *core;
    char *framing;
    char *swo;
    char *baud;
    gboolean manchester;
    char *pins;
    char *ctl;
    char *port;
    char *cpu_hz;
    char *timestamp_hz;
} Arguments;

/* The directory given, or the default one. */
const char *arguments_store(const Arguments *arguments);

Target *arguments_target(const Arguments *arguments, GError **error);
WiringOptions arguments_wiring(const Arguments *arguments);
bool arguments_framing(const Arguments *arguments, Framing *framing, GError **error);

/* For the commands whose --format is text or json. */
bool arguments_want_json(const Arguments *arguments, bool *wanted, GError **error);

/* The index of --format in a list that ends in NULL. The first is the default. */
bool arguments_format(const Arguments *arguments, const char *const *names, unsigned *index,
                      GError **error);
