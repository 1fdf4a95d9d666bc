/* Adds and changes a capture's notes, for the command line, the API and the triggers alike.
 * Threads: one at a time for each Store. */
#pragma once

#include "analysis/period.h"
#include "storage/pins.h"

enum {
    DEFAULT_BEFORE_US = 10 * G_USEC_PER_SEC,
    DEFAULT_AFTER_US = 2 * G_USEC_PER_SEC,
    NOTE_TEXT_LIMIT = 4096,
};

typedef struct Window {
    int64_t before_us;
    int64_t after_us;
} Window;

/* The texts are as typed, and NULL for the default. */
bool window_parse(const char *before, const char *after, Window *window, GError **error);

/* A note at the point, not yet among the notes. The text may be NULL. */
json_t *annotation_new(const char *kind, const Point *point, const char *text);
json_t *annotation_new_pin(const Point *point, const char *text);

/* Gives the note a pin on the window around it, as far as the budget allows. */
void annotation_pin(const Timeline *timeline, Shelf *shelf, json_t *note, Window window);

/* As the API and the command line show them: {"notes": [...], "pinned_bytes", "pin_budget"}. */
json_t *annotations_json(const Timeline *timeline, GError **error);

/* Each of these returns the note as it is shown. The first takes it, and pins any window. */
json_t *annotation_add(const Timeline *timeline, json_t *note, const Window *window,
                       GError **error);
json_t *annotate_bookmark(const Timeline *timeline, const Point *point, const char *text,
                          GError **error);
json_t *annotate_pin(const Timeline *timeline, const Point *point, const char *text, Window window,
                     GError **error);

/* The target corrects the description of that period. One with no end lasts until the next. */
json_t *annotate_firmware(const Timeline *timeline, const Period *period, Target *target,
                          GError **error);

/* The number is as typed. */
json_t *annotate_unpin(const Timeline *timeline, const char *number, GError **error);
json_t *annotate_delete(const Timeline *timeline, const char *number, GError **error);
