/* Where the time went in a range. docs/reference/profile.md describes the object.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/analysis.h"

/* As typed; each may be NULL. */
typedef struct ProfileText {
    const char *function; /* only this one, with its callers and callees */
    const char *task;     /* only while this one ran */
    const char *top;      /* only so many functions */
    bool callers;         /* for every function */
} ProfileText;

/* It may narrow the scope. */
json_t *profile_json(Analysis *analysis, GArray *scope, const ProfileText *text, GError **error);

/* Two profiles side by side, by name, the greatest change first. */
json_t *profile_comparison(const json_t *base, const json_t *other);

/* "top" is how many functions to show. */
void profile_describe(const json_t *profile, size_t top, GString *text);
void profile_describe_comparison(const json_t *comparison, size_t top, GString *text);

/* A line for each function, interrupt and task. */
void profile_to_csv(const json_t *profile, GString *text);
