/* Diagnoses that do not stop the work. The program decides where they go; by default, nowhere.
 * Threads: any, once the handler is set. */
#pragma once

#include <glib.h>

/* Called from any thread, with one line that has no line end. */
typedef void (*LogHandler)(const char *line);

/* Call before any thread starts. */
void log_set_handler(LogHandler handler);

/* Until it is called with NULL, the calling thread's lines are added to the array instead. */
void log_divert(GPtrArray *lines);

void log_notice(const char *format, ...) G_GNUC_PRINTF(1, 2);
