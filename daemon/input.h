/* The INPUT of a command: a file, or a capture of a store.
 * Threads: the main thread. */
#pragma once

#include "daemon/command.h"

typedef struct Input {
    Trace *trace;
    StreamChoice streams;
    Target *target;
    Store *store;
    CaptureInfo *capture;
    ImageCache *images;
} Input;

/* Whether it is no file, and could be only a capture. */
bool input_is_bare_name(const char *operand);

bool input_open(Input *input, const Arguments *arguments, GError **error);

/* For the commands that take only a capture's name. */
bool input_open_capture(Input *input, const Arguments *arguments, GError **error);

/* Likewise, for those about its files, whatever the archive has. */
bool input_open_on_disk(Input *input, const Arguments *arguments, GError **error);

Timeline input_timeline(const Input *input);

/* The range options. A file has no times, so its period has offsets alone. */
bool input_period(const Input *input, const Arguments *arguments, Period *period, GError **error);

void input_clear(Input *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Input, input_clear)
