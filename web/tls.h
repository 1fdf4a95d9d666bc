/* The server's key and certificates, as one PEM text. Each call announces the fingerprint.
 * Threads: any. */
#pragma once

#include "base/error.h"

/* From a user's file, checked so that a mistake gets a message. */
char *tls_load(const char *path, GError **error);

/* The store's self-signed one, which is made if it is absent or has expired. */
char *tls_provide(const char *store_directory, GError **error);
