/* Finds a source file in the folders that the user has named, and never outside them.
 * Threads: any. */
#pragma once

#include "base/error.h"

enum {
    SOURCE_SIZE_LIMIT = 16 << 20,
};

/* The list ends in NULL, and may be NULL. */
bool source_folders_check(char *const *folders, GError **error);

/*
 * The path is as source_file_path() spells it, and often of another machine. So this is the regular
 * file whose path within a folder is its longest tail, which "found" is set to. With none it gives
 * NULL and no error.
 */
GBytes *source_folders_read(char *const *folders, const char *path, char **found, GError **error);

bool source_size_check(const char *path, size_t size, GError **error);
