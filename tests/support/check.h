/* What every unit test needs: cmocka, and the way to files. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

/* Asserts that a call which takes "&error" succeeded, and shows the message if it did not. */
#define assert_succeeds(call)                                       \
    do {                                                            \
        GError *error = NULL;                                       \
        if (!(call))                                                \
            check_failed(error ? error->message : #call " failed"); \
    } while (0)

/* Asserts that a call which takes "&error" failed with a message that holds the text. */
#define assert_fails_with(call, text)   \
    do {                                \
        g_autoptr(GError) error = NULL; \
        assert_false(call);             \
        check_message(error, text);     \
    } while (0)

_Noreturn void check_failed(const char *message);
void check_message(const GError *error, const char *text);

/* A path in the corpus. Skips the test when TRACEKEEP_CORPUS is unset, so call it first. */
char *corpus_path(const char *relative);
GBytes *corpus_read(const char *relative);

/* The step for a loop over many cases: 1, or 5 in a run under a sanitizer or an emulator. */
unsigned case_stride(void);

/* Paths in the source tree and the build tree. */
char *source_path(const char *relative);
char *build_path(const char *relative);

GBytes *file_read(const char *path);
void remove_tree(const char *directory);

/* cmocka set-up and tear-down: the test's state is the path of an empty directory. */
int scratch_setup(void **state);
int scratch_teardown(void **state);
#define scratch_test(test) cmocka_unit_test_setup_teardown(test, scratch_setup, scratch_teardown)
