#include "tests/support/check.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

void check_failed(const char *message)
{
    fail_msg("%s", message);
    abort();
}

void check_message(const GError *error, const char *text)
{
    if (!error)
        check_failed("the call set no error");
    if (!strstr(error->message, text))
        fail_msg("\"%s\" lacks \"%s\"", error->message, text);
}

char *corpus_path(const char *relative)
{
    const char *corpus = g_getenv("TRACEKEEP_CORPUS");
    if (!corpus || !*corpus) {
        print_message("# skipped, since TRACEKEEP_CORPUS is unset\n");
        skip();
    }
    return g_build_filename(corpus, relative, NULL);
}

GBytes *corpus_read(const char *relative)
{
    g_autofree char *path = corpus_path(relative);
    return file_read(path);
}

static char *path_under(const char *variable, const char *relative)
{
    const char *root = g_getenv(variable);
    if (!root)
        fail_msg("%s is unset; run the test through make check", variable);
    return g_build_filename(root, relative, NULL);
}

char *source_path(const char *relative)
{
    return path_under("TRACEKEEP_SOURCE", relative);
}

char *build_path(const char *relative)
{
    return path_under("TRACEKEEP_BUILD", relative);
}

GBytes *file_read(const char *path)
{
    char *contents;
    gsize size;
    assert_succeeds(g_file_get_contents(path, &contents, &size, &error));
    return g_bytes_new_take(contents, size);
}

int scratch_setup(void **state)
{
    *state = g_dir_make_tmp("tracekeep-test-XXXXXX", NULL);
    return *state ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

void remove_tree(const char *directory)
{
    assert_int_equal(nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

int scratch_teardown(void **state)
{
    g_autofree char *directory = *state;
    remove_tree(directory);
    return 0;
}

unsigned case_stride(void)
{
    return g_getenv("TRACEKEEP_PROGRAM") ? 5 : 1;
}
