/* The program: finds the subcommand, and turns its error into a message and an exit status. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "base/log.h"
#include "base/spelling.h"
#include "daemon/command.h"

enum {
    EXIT_USAGE = 2,
};

static const Command *const commands[] = {
    &serve_command,        &record_command, &probes_command,  &setup_command,   &doctor_command,
    &import_command,       &list_command,   &decode_command,  &profile_command, &coverage_command,
    &search_command,       &before_command, &stack_command,   &check_command,   &watch_command,
    &index_command,        &export_command, &gdb_command,     &pin_command,     &bookmark_command,
    &notes_command,        &unpin_command,  &attach_command,  &rename_command,  &delete_command,
    &reframe_command,      &verify_command, &reindex_command, &token_command,   &archive_command,
    &check_config_command,
};

static void print_message(const char *line)
{
    g_autofree char *shown = printable_text(line);
    fprintf(stderr, "tracekeep: %s\n", shown);
}

static void print_unconverted(const char *text)
{
    fputs(text, stdout);
}

static void print_usage(FILE *stream)
{
    fputs("Usage: tracekeep COMMAND [OPTION...]\n\n"
          "A flight recorder for Arm processors.\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-12s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'tracekeep COMMAND --help' lists a command's options.\n", stream);
}

static bool run(char **argv, GError **error)
{
    if (g_str_equal(argv[0], "help") && argv[1] && *argv[1] != '-') {
        argv[0] = argv[1];
        argv[1] = (char *)"--help";
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[0])) {
        print_usage(stdout);
        return true;
    }
    if (g_str_equal(argv[0], "--version")) {
        puts(PACKAGE_STRING);
        return true;
    }
    Guess guess = {.typed = argv[0]};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(commands[i]->name, argv[0]))
            return command_run(commands[i], argv, error);
        guess_consider(&guess, commands[i]->name);
    }
    if (guess.best)
        return error_usage(error, "%s: no such command; did you mean %s?", argv[0], guess.best);
    return error_usage(error, "%s: no such command; see tracekeep --help", argv[0]);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    signal(SIGXFSZ, SIG_IGN); /* so that a write past the limit fails with a message */

    /* GLib's first parse of a number takes a lock. If another thread contends for it, errno is left
     * set, and g_ascii_string_to_unsigned() refuses a sound number. */
    g_ascii_strtoull("0", NULL, 10);
    g_set_print_handler(print_unconverted);
    log_set_handler(print_message);
    g_autoptr(GError) error = NULL;
    if (run(argv + 1, &error) &&
        (fflush(stdout) == 0 || error_errno(&error, errno, "standard output")))
        return EXIT_SUCCESS;
    print_message(error->message);
    return g_error_matches(error, TRACEKEEP_ERROR, ERROR_USAGE) ? EXIT_USAGE : EXIT_FAILURE;
}
