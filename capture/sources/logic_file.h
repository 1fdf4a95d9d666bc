/* Readers of logic captures. Each sets *format, which the caller frees when the source ends.
 * Threads: the reader thread; vcd_file_recognize from any. */
#pragma once

#include "capture/source_driver.h"

/* The path is that of a regular file, and the name is what messages call it. */
typedef bool LogicFileReader(Link *link, const char *path, const char *name, LogicFormat **format,
                             GError **error);

LogicFileReader sr_file_read;
LogicFileReader vcd_file_read;

/* Whether a file that starts so is a value change dump. */
bool vcd_file_recognize(const char *start, size_t size);
