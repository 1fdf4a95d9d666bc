/* The command that prints and renews the web server's tokens. */
#include "web/token.h"

#include <stdio.h>

#include "base/log.h"
#include "daemon/command.h"

static Role role_named(const char *name)
{
    for (Role role = ROLE_READ; role < ROLE_COUNT; role++)
        if (g_ascii_strcasecmp(name, role_name(role)) == 0)
            return role;
    return ROLE_NONE;
}

static bool run_token(const Arguments *arguments, GError **error)
{
    Role role = arguments->role ? role_named(arguments->role) : ROLE_FULL;
    if (role == ROLE_NONE)
        return error_usage(error, "--role %s: not known; use read or full", arguments->role);
    g_autofree char *path = token_path(arguments_store(arguments), role);
    bool existed = g_file_test(path, G_FILE_TEST_EXISTS);
    g_autofree char *token =
        token_provide(arguments_store(arguments), role, arguments->renew, error);
    if (!token)
        return false;
    if (!existed)
        log_notice("%s: newly made; if a daemon refuses it, give that daemon's --store", path);
    puts(token);
    return true;
}

const Command token_command = {
    .name = "token",
    .summary = "Print a token for the web page and its API",
    .example = "--role read",
    .options =
        (const Option[]){
            OPTION_TEXT("role", role, "ROLE", "read or full (default: full)"),
            OPTION_FLAG("renew", renew, "Replace it first, which ends its logins at once"),
            {0},
        },
    .run = run_token,
    .reads_archives = true,
};
