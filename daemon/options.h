/* The tables of options that several commands, and the configuration file, share.
 * Threads: any. */
#pragma once

#include "daemon/arguments.h"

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
#define OPTION_TEXT_OR_JSON OPTION_TEXT("format", format, "FORMAT", "text (the default) or json")

/* Each ends in a NULL name. */
extern const Option archive_options[];
extern const Option bucket_options[];
extern const Option common_options[];
extern const Option input_options[];
extern const Option name_options[];
extern const Option range_options[];
extern const Option retention_options[];
extern const Option server_options[];
extern const Option source_options[];
extern const Option store_or_url_options[];
extern const Option target_options[];
extern const Option trigger_options[];

bool option_is_given(const Option *option, const Arguments *arguments);
