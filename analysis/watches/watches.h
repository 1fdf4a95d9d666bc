/* A capture's watches. They are among its notes' settings, so any process may change them.
 * Threads: one at a time for each Store or Analysis. */
#pragma once

#include "analysis/watches/gauge.h"

/* An object by subject, or NULL. It belongs to the notes. */
const json_t *watches_in(const Notes *notes);

/* Either list may be NULL. It makes all of the changes or none. Watches start at the present end.
 */
bool watches_change(const Timeline *timeline, char *const *added, char *const *removed,
                    GError **error);

/* Makes these, and no others, the watches of the recorder's own settings from that moment on. */
bool watches_configure(const Timeline *timeline, char *const *subjects, Moment since,
                       GError **error);

/* Whether it would have anything to do. */
bool watches_need_configuring(const json_t *watches, char *const *subjects);

/* The names of a list that has at most WATCH_LIMIT, checked as subject_check() does. */
bool watches_check(char *const *subjects, const Target *target, GError **error);

/* {"watches": [...]}, with the figures that the recorder last saved. */
json_t *watches_json(Store *store, const CaptureInfo *capture, GError **error);

/* The same for a scope. With no subjects, they are those of the capture's watches. */
json_t *watches_of_past(Analysis *analysis, GArray *scope, char *const *subjects, GError **error);
