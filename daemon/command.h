/* A subcommand, and the options that several of them share. */
#pragma once

#include "analysis/answers/search.h"
#include "analysis/report/report.h"
#include "base/text.h"
#include "capture/framing.h"
#include "capture/pins/wiring.h"
#include "recorder/setup/request.h"
#include "recorder/triggers/trigger.h"
#include "web/server.h"

typedef enum OptionSet {
    OPTIONS_TARGET = 1 << 0,
    OPTIONS_INPUT = 1 << 1, /* --buffer and --id */
    OPTIONS_SOURCE = 1 << 2,
    OPTIONS_SETUP = 1 << 3,
    OPTIONS_RANGE = 1 << 4, /* of a stored capture */
    OPTIONS_SERVER = 1 << 5,
    OPTIONS_ARCHIVE = 1 << 6, /* for sending to one */
} OptionSet;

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

/* As a GOptionEntry, but its value is a field of Arguments. */
typedef struct Option {
    const char *name;
    GOptionArg kind;
    size_t field;
    const char *placeholder;
    const char *help;
} Option;

#define OPTION_TEXT(name, field, placeholder, help)                                \
    {                                                                              \
        name, G_OPTION_ARG_FILENAME, offsetof(Arguments, field), placeholder, help \
    }
#define OPTION_LIST(name, field, placeholder, help)                                      \
    {                                                                                    \
        name, G_OPTION_ARG_FILENAME_ARRAY, offsetof(Arguments, field), placeholder, help \
    }
#define OPTION_FLAG(name, field, help)                                  \
    {                                                                   \
        name, G_OPTION_ARG_NONE, offsetof(Arguments, field), NULL, help \
    }

typedef struct Command {
    const char *name;
    const char *operand; /* its name, in [] if optional, before ... if repeatable; NULL for none */
    const char *summary;
    const char *example;
    unsigned option_sets;
    const Option *options; /* ends in a NULL name; may be NULL */
    bool (*run)(const Arguments *arguments, GError **error);
    bool reads_archives; /* its --store may be a URL */
} Command;

extern const Option archive_options[];
extern const Option bucket_options[];
extern const Option retention_options[];
extern const Option server_options[];
extern const Option source_options[];
extern const Option target_options[];

extern const Command archive_command;
extern const Command attach_command;
extern const Command before_command;
extern const Command bookmark_command;
extern const Command check_command;
extern const Command check_config_command;
extern const Command coverage_command;
extern const Command decode_command;
extern const Command delete_command;
extern const Command notes_command;
extern const Command pin_command;
extern const Command reindex_command;
extern const Command rename_command;
extern const Command unpin_command;
extern const Command doctor_command;
extern const Command export_command;
extern const Command gdb_command;
extern const Command import_command;
extern const Command index_command;
extern const Command list_command;
extern const Command probes_command;
extern const Command profile_command;
extern const Command record_command;
extern const Command reframe_command;
extern const Command search_command;
extern const Command serve_command;
extern const Command setup_command;
extern const Command stack_command;
extern const Command token_command;
extern const Command verify_command;
extern const Command watch_command;

/* argv[0] is the subcommand. With --help this prints and exits. */
bool command_run(const Command *command, char **argv, GError **error);

bool option_is_given(const Option *option, const Arguments *arguments);

/* Prints it as one line. */
void print_json(const json_t *json);

/* The directory given, or the default one. */
const char *arguments_store(const Arguments *arguments);

Target *arguments_target(const Arguments *arguments, GError **error);
WiringOptions arguments_wiring(const Arguments *arguments);
bool arguments_framing(const Arguments *arguments, Framing *framing, GError **error);

/* For the commands whose --format is text or json. */
bool arguments_want_json(const Arguments *arguments, bool *wanted, GError **error);
#define OPTION_TEXT_OR_JSON OPTION_TEXT("format", format, "FORMAT", "text (the default) or json")

/* The index of --format in a list that ends in NULL. The first is the default. */
bool arguments_format(const Arguments *arguments, const char *const *names, unsigned *index,
                      GError **error);
