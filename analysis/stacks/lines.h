/* Joins the writes to stimulus ports into lines of text.
 * Threads: that of the Tracker that it belongs to. */
#pragma once

#include "analysis/stacks/happening.h"

/* The ports of target/tracekeep.h. */
enum {
    TASK_NAME_PORT = 30,
    TASK_SWITCH_PORT = 31,
};

typedef struct Line {
    GString *text;
    Event first; /* the write that began it */
    Instant instant;
} Line;

typedef void (*LineSink)(void *context, const Line *line);

typedef struct Lines {
    GArray *open;
    LineSink sink;
    void *context;
} Lines;

void lines_init(Lines *lines, LineSink sink, void *context);
void lines_clear(Lines *lines);

/* Port 0 is text. On the others, numbers are told from text by their bytes. */
void lines_take(Lines *lines, const Event *write, Instant instant);

/* Gives out those that have no end yet. */
void lines_flush(Lines *lines);

void lines_pack(const Lines *lines, GString *bytes);
void lines_unpack(Lines *lines, Unpacker *from);

/* Adds each run of three bytes, in lower case. A text can hold another only if it has all of them.
 */
void words_add(GHashTable *words, const char *text);
