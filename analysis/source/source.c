#include "analysis/source/source.h"

#include "analysis/coverage/measure.h"

enum {
    LINE_BYTES_SHOWN = 1000,
};

typedef struct Naming {
    const char *base;  /* only files whose names end so; may be empty */
    GHashTable *paths; /* by the name in the ELF file, and by itself */
} Naming;

static void take_file(void *context, const char *directory, const char *file)
{
    Naming *naming = context;
    if (!g_str_has_suffix(file, naming->base) && g_utf8_validate(file, -1, NULL))
        return;
    char *path = source_file_path(directory, file);
    g_autofree char *name = g_utf8_make_valid(file, -1);
    if (!g_hash_table_contains(naming->paths, name))
        g_hash_table_insert(naming->paths, g_steal_pointer(&name), g_strdup(path));
    g_hash_table_insert(naming->paths, g_strdup(path), path);
}

static GHashTable *gather_paths(Trace *trace, const char *base, GError **error)
{
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < trace->streams->len; i++) {
        const StreamInfo *stream = trace->streams->pdata[i];
        for (uint64_t at = stream->begin; at < stream->end;) {
            const Setup *setup = trace_setup(trace, stream, at, error);
            if (!setup)
                return NULL;
            for (unsigned j = 0; j < setup->target->images->len; j++) {
                Image *image = ((const ImageSpec *)setup->target->images->pdata[j])->image;
                if (image && image->symbols && g_hash_table_add(seen, image))
                    symbols_list_files(image->symbols, take_file, &(Naming){base, paths});
            }
            at = setup->end;
        }
    }
    return g_steal_pointer(&paths);
}

char *source_find_named(Trace *trace, const char *name, GError **error)
{
    const char *slash = strrchr(name, '/');
    g_autoptr(GHashTable) paths = gather_paths(trace, slash ? slash + 1 : name, error);
    const char *path = paths ? g_hash_table_lookup(paths, name) : NULL;
    if (paths && !path)
        error_as(error, ERROR_NOT_FOUND,
                 "%s: the debug information of capture '%s' names no such file; choose one of its "
                 "sources",
                 name, trace->name);
    return g_strdup(path);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

GPtrArray *source_list_named(Trace *trace, GError **error)
{
    g_autoptr(GHashTable) paths = gather_paths(trace, "", error);
    if (!paths)
        return NULL;
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, paths);
    for (void *name, *path; g_hash_table_iter_next(&each, &name, &path);)
        if (g_str_equal(name, path))
            g_ptr_array_add(list, g_strdup(path));
    g_ptr_array_sort(list, compare_paths);
    return list;
}

char *source_decode(GBytes *content, const char *path, GError **error)
{
    gsize size;
    const char *bytes = g_bytes_get_data(content, &size);
    if (!size)
        return g_strdup("");
    bool is_wide = size >= 2 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2));
    size_t mark = size >= 3 && !memcmp(bytes, "\xef\xbb\xbf", 3) ? 3 : 0;
    const char *const encodings[] = {is_wide ? "UTF-16" : "UTF-8", "CP1252", "ISO-8859-1"};
    g_autofree char *text = NULL;
    gsize length = 0;
    for (size_t i = 0; !text && i < G_N_ELEMENTS(encodings); i++)
        text = g_convert(bytes + mark, (gssize)(size - mark), "UTF-8", encodings[i], NULL, &length,
                         NULL);
    if (text && strlen(text) == length)
        return g_steal_pointer(&text);
    error_usage(error, "%s: it is a binary file; give the source text in its place", path);
    return NULL;
}

static json_t *line_json(const char *line, size_t size)
{
    if (size <= LINE_BYTES_SHOWN)
        return json_stringn(line, size);
    const char *end = g_utf8_find_prev_char(line, line + LINE_BYTES_SHOWN + 1);
    return json_sprintf("%.*s…", (int)(end - line), line);
}

void source_add_lines(json_t *answer, const char *text, uint64_t first, uint64_t count)
{
    json_t *lines = json_array();
    uint64_t number = 0;
    while (*text) {
        size_t size = strcspn(text, "\r\n");
        if (++number >= first && number - first < count)
            json_array_append_new(lines, line_json(text, size));
        text += size;
        text += *text == '\r';
        text += *text == '\n';
    }
    json_object_update_new(
        answer, json_pack("{s:o, s:I}", "lines", lines, "line_count", (json_int_t)number));
}
