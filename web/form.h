/* The files of a multipart/form-data body, written to a folder of the store as they arrive.
 * Threads: that of the request's connection; form_sweep from any. */
#pragma once

#include <microhttpd.h>

#include "base/error.h"
#include "decode/target/target.h"

typedef struct Form Form;

Form *form_new(struct MHD_Connection *connection, const char *store_directory, GError **error);

/* After a failure the rest is dropped, and form_finish() tells of it. */
void form_append(Form *form, const char *bytes, size_t size);
bool form_finish(Form *form, GError **error);

/* The file, or the innermost folder, that holds all of the field "trace". NULL if it has none. */
char *form_trace_path(const Form *form);

/* Adds the files of the field "elf". */
bool form_add_images(const Form *form, Target *target, GError **error);

/* A message about the files, with the names that the user knows them by. */
char *form_reword(const Form *form, const char *message);

/* Deletes the files. */
void form_free(Form *form);

/* Deletes those that a daemon which has crashed left behind. */
void form_sweep(const char *store_directory);
