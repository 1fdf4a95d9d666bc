/* What the fuzz targets that need files share. */
#pragma once

#include "base/error.h"

/* An empty directory in memory, which goes with the variable. */
typedef char FuzzDirectory;
FuzzDirectory *fuzz_directory_new(void);
void fuzz_directory_free(FuzzDirectory *directory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FuzzDirectory, fuzz_directory_free)

/* Returns the file's path. */
char *fuzz_write(const char *directory, const char *name, const void *bytes, size_t size);

/* Cuts an input into that many texts, at lines of one "=". Those that it lacks are empty. */
char **fuzz_parts(const void *bytes, size_t size, unsigned count);

/* A call must fail with one line that has a remedy, or succeed with none. Clears the error. */
bool fuzz_went_well(bool result, GError **error);
