/* Cells of comma-separated values.
 * Threads: any. */
#pragma once

#include <glib.h>

/* Appends one quoted cell, and no comma. A spreadsheet takes it as text. NULL is an empty one. */
void csv_append_text(GString *line, const char *text);
