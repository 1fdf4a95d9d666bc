/* The gauges of a capture's watches, kept up with its streams as they grow.
 * Threads: one at a time for each Survey. */
#pragma once

#include "analysis/watches/gauge.h"

typedef struct Survey Survey;

/* As it was last saved, by any process. If there is none that can be read, it is empty. */
Survey *survey_load(Store *store, const CaptureInfo *capture);
bool survey_save(const Survey *survey, Store *store, const CaptureInfo *capture, GError **error);
void survey_free(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_free)

typedef struct SurveyNews {
    bool has_changed;
    bool is_behind; /* a next round would get further at once */
} SurveyNews;

/* One round, with the watches as the notes have them. After a failure, load the survey anew. */
bool survey_advance(Survey *survey, const Timeline *timeline, const json_t *watches,
                    SurveyNews *news, GError **error);

/* One watch's figures, and how far they lag behind the streams. */
json_t *survey_json(const Survey *survey, Store *store, const CaptureInfo *capture,
                    const GPtrArray *streams, const char *subject, const json_t *watch);
