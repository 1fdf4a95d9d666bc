/* Answers as text for a terminal.
 * Threads: one at a time for each Table. */
#pragma once

#include "analysis/stacks/clock.h"

/* Columns as wide as their cells, to the right; but the last, which holds names, to the left. */
typedef struct Table {
    GPtrArray *cells;
    unsigned columns;
} Table;

/* The headings end in NULL. A column with no cell but its heading is left out. */
Table table_new(const char *const *headings);
void table_add(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* An empty cell where the object lacks the key. */
void table_add_number(Table *table, const json_t *object, const char *key);
void table_add_duration(Table *table, const json_t *object, const char *key, TimeUnit unit);

/* Appends it after a blank line, if it has a row, and frees it. */
void table_finish(Table *table, GString *text);

TimeUnit time_unit_from_name(const char *name);

/* Of an object that instant_to_json() has added to. It has a "unit" too. */
TimeText json_instant_text(const json_t *object);

/* Appends a line if an answer leaves out some of its range. */
void describe_covered(const json_t *answer, GString *text);
