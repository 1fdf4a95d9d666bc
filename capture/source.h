/* Where trace bytes come from. A Reader runs a source; the drivers implement source_driver.h.
 * Threads: any, until a Reader takes the Source; then that reader's thread alone. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct Source Source;

/* Parses a spec, such as "file:PATH" or "orbtrace:1A2B". Opens nothing yet. */
Source *source_new(const char *spec, GError **error);

/* The same. If the kind is unknown, the message also offers a form that the caller knows. */
Source *source_new_among(const char *spec, const char *other_form, GError **error);

/* Plays the bytes at that pace, over and over, as a probe would deliver them. */
Source *source_new_replay(GBytes *bytes, uint64_t bytes_per_second);

void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

/* False for a file, which ends for good and waits when the ring is full. */
bool source_is_live(const Source *source);

/* Whether a file that starts so is a logic capture, which cannot be read from a pipe. */
bool source_starts_logic_file(const uint8_t *bytes, size_t size);

/*
 * The specs of the probes that may be recorded unasked, such as "orbtrace:1A2B". Opens none.
 * One that may not be opened is listed too, so that connecting to it tells the user why.
 */
GStrv source_list_adoptable(void);

typedef struct Attached {
    char *spec;
    char *model;
    char *version;   /* of its gateware, or NULL */
    GError *problem; /* why it cannot be opened, or NULL */
} Attached;

/* Every device that could be a source, as Attached. Disturbs none. */
GPtrArray *source_list_attached(void);
