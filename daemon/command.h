/* A subcommand, and the parsing of its command line. The commands are in commands/.
 * Threads: the main thread. */
#pragma once

#include "daemon/options.h"
#include "daemon/output.h"

typedef enum OptionSet {
    OPTIONS_TARGET = 1 << 0,
    OPTIONS_INPUT = 1 << 1, /* --buffer and --id */
    OPTIONS_SOURCE = 1 << 2,
    OPTIONS_SETUP = 1 << 3,
    OPTIONS_RANGE = 1 << 4, /* of a stored capture */
    OPTIONS_SERVER = 1 << 5,
    OPTIONS_ARCHIVE = 1 << 6, /* for sending to one */
} OptionSet;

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
