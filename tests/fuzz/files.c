#include "tests/fuzz/files.h"

#include "tests/support/check.h"

FuzzDirectory *fuzz_directory_new(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    char *directory = g_mkdtemp(g_strdup("/dev/shm/tracekeep-fuzz-XXXXXX"));
    g_assert_nonnull(directory);
    return directory;
}

void fuzz_directory_free(FuzzDirectory *directory)
{
    remove_tree(directory);
    g_free(directory);
}

char *fuzz_write(const char *directory, const char *name, const void *bytes, size_t size)
{
    char *path = g_build_filename(directory, name, NULL);
    g_assert_true(g_file_set_contents_full(path, size ? bytes : "", (gssize)size, 0, 0600, NULL));
    return path;
}

char **fuzz_parts(const void *bytes, size_t size, unsigned count)
{
    g_autofree char *text = g_strndup(size ? bytes : "", size);
    char **parts = g_strsplit(text, "\n=\n", (int)count);
    unsigned found = g_strv_length(parts);
    parts = g_renew(char *, parts, count + 1);
    while (found < count)
        parts[found++] = g_strdup("");
    parts[count] = NULL;
    return parts;
}

bool fuzz_went_well(bool result, GError **error)
{
    g_assert_true(result == !*error);
    if (*error && (strchr((*error)->message, '\n') || !strstr((*error)->message, "; ")))
        g_error("not one line with a remedy: %s", (*error)->message);
    g_clear_error(error);
    return result;
}
