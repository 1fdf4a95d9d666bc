/* Where a command's result goes.
 * Threads: the main thread. */
#pragma once

#include <stdio.h>

#include "base/error.h"
#include "base/json.h"

/* An Output's context. It is opened at the first write, so an earlier failure harms no old file. */
typedef struct OutputFile {
    const char *path; /* NULL for standard output */
    FILE *file;
} OutputFile;

bool output_file_write(void *context, const void *bytes, size_t size, GError **error);

/* Returns whether all went well, given whether the writing did. */
bool output_file_close(OutputFile *output, bool written, GError **error);

/* To standard output, as one line. */
void print_json(const json_t *json);
