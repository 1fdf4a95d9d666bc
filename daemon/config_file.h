/* A configuration file's text as sections of settings, and the way from those to Arguments.
 * Threads: one at a time for each ConfigFile. */
#pragma once

#include "base/ini.h"
#include "daemon/command.h"

typedef enum SectionKind {
    SECTION_STORE,
    SECTION_WEB,
    SECTION_RETENTION,
    SECTION_ARCHIVE,
    SECTION_SOURCE, /* this and the rest have names */
    SECTION_TARGET,
    SECTION_TRIGGER,
    SECTION_RULE,
    SECTION_COUNT,
} SectionKind;

typedef struct Setting {
    const IniEntry *entry;
    const Option *option;
} Setting;

typedef struct Section {
    SectionKind kind;
    char *name;
    GArray *settings;
} Section;

typedef struct ConfigFile {
    Ini *ini;
    GPtrArray *sections;
    GPtrArray *memory; /* what applied Arguments point to */
} ConfigFile;

/* Checks the headings and keys, and no value. */
bool config_file_load(ConfigFile *file, const char *path, GError **error);
void config_file_clear(ConfigFile *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ConfigFile, config_file_clear)

/* NULL if there is none. A kind that has no names takes "". */
Section *config_file_find(const ConfigFile *file, SectionKind kind, const char *name);

/* Takes the memory, and returns it. */
void *config_file_keep(const ConfigFile *file, void *memory);

bool config_file_apply(const ConfigFile *file, const GArray *settings, Arguments *arguments,
                       GError **error);

bool config_file_refuse(const ConfigFile *file, const IniEntry *entry, const char *problem,
                        GError **error);

/* A check speaks of options and values, so this refuses the line that its message mentions. */
bool config_file_blame(const ConfigFile *file, const GArray *settings, const GError *cause,
                       GError **error);

/* For both, the section may be NULL. A NULL value matches any. */
void section_gather(GArray *settings, const Section *section);
const Setting *section_find(const Section *section, const char *key, const char *value);

static inline const Setting *setting_at(const GArray *settings, unsigned index)
{
    return &g_array_index(settings, Setting, index);
}
