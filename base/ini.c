#include "base/ini.h"

#include <ini.h>

#include "base/file.h"

enum {
    INI_SIZE_LIMIT = 4 << 20,
    INI_LINE_LIMIT = 16384,
};

static void clear_entry(void *pointer)
{
    IniEntry *entry = pointer;
    g_free(entry->section);
    g_free(entry->key);
    g_free(entry->value);
    g_free(entry->rest);
}

static char *lookup_key(const char *section, const char *key)
{
    g_autofree char *joined = g_strconcat(section, "\n", key, NULL);
    return g_ascii_strdown(joined, -1);
}

static char *unquoted(const char *value)
{
    size_t length = strlen(value);
    bool quoted = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    return g_strndup(value + quoted, length - 2 * quoted);
}

typedef struct Parsing {
    Ini *ini;
    FILE *text;
    int line;
    GString *content; /* of that line, which inih cuts up */
    bool is_too_long;
} Parsing;

/* Debian's inih does not tell a handler the line, so they are counted as it reads them. */
static char *read_line(char *line, int size, void *context)
{
    Parsing *parsing = context;
    parsing->line++;
    if (!fgets(line, size, parsing->text))
        return NULL;
    parsing->is_too_long = strlen(line) == (size_t)size - 1 && !g_str_has_suffix(line, "\n");
    g_string_assign(parsing->content, line);
    g_string_replace(parsing->content, "\u00A0", " ", 0); /* as pasted from a page or a PDF */
    g_strlcpy(line, parsing->content->str, size);
    return parsing->is_too_long ? NULL : line;
}

static int add_entry(void *context, const char *section, const char *key, const char *value)
{
    const Parsing *parsing = context;
    const char *line = parsing->content->str;
    IniEntry entry = {g_strstrip(g_strdup(section)), g_strdup(key), unquoted(value),
                      g_strstrip(g_strdup(strpbrk(line, "=:") + 1)), parsing->line};
    g_array_append_val(parsing->ini->entries, entry);
    g_hash_table_insert(parsing->ini->values, lookup_key(entry.section, key), entry.value);
    return true;
}

/* Debian's inih takes its settings from variables. */
static void *configure_inih(void *unused G_GNUC_UNUSED)
{
    ini_allow_multiline = false; /* an indented line is a key like any other */
    ini_inline_comment_prefixes = (char *)";#";
    ini_max_line = INI_LINE_LIMIT + sizeof "\r\n";
    return NULL;
}

Ini *ini_load(const char *path, GError **error)
{
    g_autoptr(GBytes) content = file_load(path, INI_SIZE_LIMIT, error);
    return content ? ini_from_bytes(path, content, error) : NULL;
}

Ini *ini_from_bytes(const char *path, GBytes *content, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, configure_inih, NULL);
    g_autoptr(Ini) ini = g_new(Ini, 1);
    *ini = (Ini){g_strdup(path), g_array_new(false, false, sizeof(IniEntry)),
                 g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_array_set_clear_func(ini->entries, clear_entry);
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    if (memchr(bytes, '\0', size)) {
        error_fail(error, "%s: it holds zero bytes, as UTF-16 does; save it as UTF-8", path);
        return NULL;
    }
    g_autofree char *text = g_strndup(bytes, size);
    if (!strchr(text, '\n'))
        g_strdelimit(text, "\r", '\n');
    g_autoptr(GString) line = g_string_new(NULL);
    Parsing parsing = {ini, fmemopen(text, size, "r"), 0, line, false};
    int bad_line = ini_parse_stream(read_line, &parsing, add_entry, &parsing);
    fclose(parsing.text);
    if (parsing.is_too_long) {
        error_fail(error, "%s:%d: the line has over %d bytes; shorten it", path, parsing.line,
                   INI_LINE_LIMIT);
        return NULL;
    }
    if (bad_line) {
        error_fail(error, "%s:%d: neither [section] nor key=value; correct the line", path,
                   bad_line);
        return NULL;
    }
    return g_steal_pointer(&ini);
}

void ini_free(Ini *ini)
{
    g_hash_table_unref(ini->values);
    g_array_unref(ini->entries);
    g_free(ini->path);
    g_free(ini);
}

const char *ini_get(const Ini *ini, const char *section, const char *key)
{
    g_autofree char *joined = lookup_key(section, key);
    return g_hash_table_lookup(ini->values, joined);
}

const char *ini_require(const Ini *ini, const char *section, const char *key, GError **error)
{
    const char *value = ini_get(ini, section, key);
    if (value && *value)
        return value;
    error_fail(error, "%s: [%s] has no %s; add it, or copy the file again if it is cut short",
               ini->path, section, key);
    return NULL;
}
