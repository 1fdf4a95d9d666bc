/* When trace reached the recorder, by the wall clock. Unlike a time of the axis, that outlasts
 * retention and the target's resets.
 * Threads: one at a time for each Analysis. */
#pragma once

#include "analysis/analysis.h"

/* 0 unless the trace was recorded live, and that byte's arrival can still be read. */
int64_t recorded_at(Analysis *analysis, const StreamInfo *stream, uint64_t offset);

/* Adds "recorded", if that is known. */
void recorded_to_json(Analysis *analysis, const StreamInfo *stream, uint64_t offset, json_t *json);

/* For a gap at the offset: adds when the last byte before it came, as "recorded_before". */
void recorded_before_to_json(Analysis *analysis, const StreamInfo *stream, uint64_t offset,
                             json_t *json);

/* Appends those fields, to the second. */
void recorded_describe(const json_t *json, GString *text);
