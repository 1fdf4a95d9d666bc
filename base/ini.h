/* An INI file's entries, in order. Sections and keys match in any letter case.
 * Threads: any; an Ini does not change once it is loaded. */
#pragma once

#include "base/error.h"

typedef struct IniEntry {
    char *section;
    char *key;
    char *value;
    char *rest; /* all of the line after the key, with any quotes and comment */
    int line;
} IniEntry;

typedef struct Ini {
    char *path;
    GArray *entries;
    GHashTable *values;
} Ini;

Ini *ini_load(const char *path, GError **error);
Ini *ini_from_bytes(const char *path, GBytes *content,
                    GError **error); /* the path is for messages */
void ini_free(Ini *ini);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ini, ini_free)

/* The last value of the key, or NULL. */
const char *ini_get(const Ini *ini, const char *section, const char *key);
const char *ini_require(const Ini *ini, const char *section, const char *key, GError **error);

static inline bool same_word(const char *a, const char *b)
{
    return a && b && g_ascii_strcasecmp(a, b) == 0;
}
