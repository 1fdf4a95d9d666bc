/* The store's two tokens, a file each.
 * Threads: any, and any process. */
#pragma once

#include "base/error.h"

/* Each may do all that those before it may. */
typedef enum Role {
    ROLE_NONE,
    ROLE_READ,
    ROLE_FULL,
    ROLE_COUNT,
} Role;

const char *role_name(Role role);

char *token_path(const char *store_directory, Role role);

/* What the file holds now. No error quotes it. */
char *token_load(const char *store_directory, Role role, GError **error);

/* The same, after making it if it is absent, or with renew. */
char *token_provide(const char *store_directory, Role role, bool renew, GError **error);
