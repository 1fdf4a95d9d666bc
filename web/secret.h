/* Random secrets, and the files in the store's directory that keep them from other users.
 * Threads: any, and any process. */
#pragma once

#include "base/error.h"

/* 256 bits from the kernel, in hex. */
char *secret_new(GError **error);

/* The time taken does not depend on where they differ. */
bool secret_equal(const char *one, const char *other);

typedef char *(*SecretMaker)(GError **error);

/* Gives the file a new content if it is absent, or with renew, and leaves it private. Of several
 * processes that find it absent, one makes it. */
bool secret_provide(const char *path, SecretMaker make, bool renew, GError **error);
