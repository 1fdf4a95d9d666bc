/* The ways of writing events out as text.
 * Threads: one at a time for each state that open() gives. */
#pragma once

#include "analysis/trace.h"

typedef struct Format {
    void *(*open)(void);
    void (*close)(void *state);

    /* Gives all that the next events' text depends on. The range before them may be NULL. */
    void (*resume)(void *state, const Setup *setup, const Context *context, const Event *last);
    void (*add)(void *state, const Event *event, GString *out);
    void (*add_packet)(void *state, const ListedPacket *packet, GString *out); /* may be NULL */

    bool has_headings; /* for streams and functions */
    unsigned job_size; /* trace bytes that make a few MB of text */
} Format;

extern const Format jsonl_format;
extern const Format text_format;
extern const Format packets_format;

void format_heading(const Setup *setup, GString *out);
