/* Coverage as rows of JSON objects, from which every format but lcov is made.
 * Threads: one at a time for each MeasuredImage. */
#pragma once

#include "analysis/coverage/measure.h"

typedef enum CoverageTable {
    TABLE_FILES,
    TABLE_FUNCTIONS,
    TABLE_LINES,
    TABLE_BLOCKS,
    TABLE_MISSED,
    TABLE_COUNT,
} CoverageTable;

/*
 * From what --by takes. With no word: functions, or blocks if no image has symbols. With no images,
 * it only checks the word.
 */
bool table_choose(const char *word, const GPtrArray *images, CoverageTable *table, GError **error);

/* The keys that its rows can have, with commas between. */
const char *table_columns(CoverageTable table);

/* The row is only lent. False ends the table. */
typedef bool (*RowSink)(void *context, json_t *row);

bool table_rows(CoverageTable table, const MeasuredImage *image, RowSink sink, void *context);

json_t *image_row(const MeasuredImage *image);
json_t *file_row(const MeasuredImage *image, const MeasuredFile *file);
json_t *function_row(const MeasuredImage *image, const MeasuredFunction *function);
json_t *line_row(const MeasuredImage *image, const MeasuredLine *line);
json_t *block_row(const MeasuredImage *image, const MeasuredBlock *block);
