/* The questions of the search, stack and before commands. docs/reference/search.md describes the
 * objects.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/answers/hunt.h"

enum {
    FIND_LIMIT = 1000,
};

/* As typed. What was not given is NULL or false. */
typedef struct SearchText {
    char *function;
    char *exception;
    char *address;
    char *text;
    char *data_address;
    char *data_value;
    gboolean fault;
    gboolean gap;

    char *longest;
    char *latest;
    char *count;
    char *after;
    char *before;
    gboolean backwards;
    gboolean stack;
} SearchText;

/* Each may narrow the scope. */
json_t *search_json(Analysis *analysis, GArray *scope, const SearchText *text, GError **error);
void search_describe(const json_t *answer, GString *text);

/* With its place on the time axis. */
json_t *find_json(Analysis *analysis, const Find *find);

/* Sorts those of several streams by the time axis. */
void finds_sort(Analysis *analysis, GArray *finds, bool backwards);

typedef struct BeforeText {
    char *at; /* a position; NULL for the last fault */
    char *calls;
    char *lines;
} BeforeText;

json_t *before_json(Analysis *analysis, GArray *scope, const BeforeText *text, GError **error);
void before_describe(const json_t *answer, GString *text);

/* The position may be NULL, for the end of the range. */
json_t *stack_json(Analysis *analysis, GArray *scope, const char *at, GError **error);
void stack_describe(const json_t *answer, GString *text);
