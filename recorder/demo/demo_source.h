/* The source files of the demo's firmware, which are compiled in.
 * Threads: any. */
#pragma once

#include <glib.h>

/* The text of a file of the demo's firmware, by the path in its ELF file; or NULL. */
GBytes *demo_source(const char *path);
