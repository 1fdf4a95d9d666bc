#include "analysis/watches/watches.h"

#include "analysis/answers/captures.h"
#include "analysis/watches/reading.h"
#include "analysis/watches/survey.h"

#define WATCHES_SETTING "watches"

const json_t *watches_in(const Notes *notes)
{
    return notes_setting(notes, WATCHES_SETTING);
}

static bool is_configured(const json_t *watch)
{
    return json_is_true(json_object_get(watch, "configured"));
}

static json_t *watch_new(json_t *places)
{
    return json_pack("{s:I, s:O*}", "added_us", (json_int_t)g_get_real_time(), "places", places);
}

static bool check_count(size_t count, GError **error)
{
    return count <= WATCH_LIMIT ||
           error_usage(error, "%zu watches: a capture has at most %d; leave some out", count,
                       WATCH_LIMIT);
}

bool watches_check(char *const *subjects, const Target *target, GError **error)
{
    if (subjects && !check_count(g_strv_length((char **)subjects), error))
        return false;
    for (; subjects && *subjects; subjects++)
        if (!subject_check(*subjects, target, error))
            return false;
    return true;
}

static json_t *copy_watches(const Notes *notes)
{
    return json_is_object(watches_in(notes)) ? json_deep_copy(watches_in(notes)) : json_object();
}

static bool save(Notes *notes, json_t *watches, GError **error)
{
    if (!check_count(json_object_size(watches), error))
        return false;
    notes_set(notes, WATCHES_SETTING, json_object_size(watches) ? json_incref(watches) : NULL);
    return notes_save(notes, error);
}

/* A capture that has no trace yet has no symbols to look a name up in. */
static bool check_names(const Timeline *timeline, char *const *subjects, GError **error)
{
    if (!watches_check(subjects, NULL, error))
        return false;
    g_autoptr(Analysis) analysis = analysis_open(timeline, NULL);
    for (; subjects && *subjects && timeline->trace->streams->len; subjects++) {
        g_autoptr(GArray) selection = subject_select(analysis, *subjects, error);
        if (!selection)
            return false;
    }
    return true;
}

static bool remove_watch(const CaptureInfo *capture, json_t *watches, const char *subject,
                         GError **error)
{
    if (capture->recording && is_configured(json_object_get(watches, subject)))
        return error_usage(
            error, "watch '%s': the recorder's own settings have it; remove it there", subject);
    return json_object_del(watches, subject) == 0 ||
           error_as(error, ERROR_NOT_FOUND,
                    "capture '%s': it has no watch '%s'; tracekeep watch lists them", capture->name,
                    subject);
}

bool watches_change(const Timeline *timeline, char *const *added, char *const *removed,
                    GError **error)
{
    g_autoptr(Notes) notes = check_names(timeline, added, error)
                                 ? notes_edit(timeline->store, timeline->capture, error)
                                 : NULL;
    if (!notes)
        return false;
    json_auto_t *watches = copy_watches(notes);
    json_auto_t *ends = json_array();
    for (unsigned i = 0; i < timeline->trace->streams->len; i++) {
        const StreamInfo *stream = timeline->trace->streams->pdata[i];
        places_set(ends, stream, stream->end);
    }
    for (; removed && *removed; removed++)
        if (!remove_watch(timeline->capture, watches, *removed, error))
            return false;
    for (; added && *added; added++)
        if (!json_object_get(watches, *added))
            json_object_set_new(watches, *added, watch_new(ends));
    return save(notes, watches, error);
}

static bool is_among(char *const *subjects, const char *subject)
{
    return subjects && g_strv_contains((const char *const *)subjects, subject);
}

bool watches_need_configuring(const json_t *watches, char *const *subjects)
{
    const char *subject;
    json_t *watch;
    json_object_foreach ((json_t *)watches, subject, watch)
        if (is_configured(watch) != is_among(subjects, subject))
            return true;
    for (; subjects && *subjects; subjects++)
        if (!json_object_get(watches, *subjects))
            return true;
    return false;
}

bool watches_configure(const Timeline *timeline, char *const *subjects, Moment since,
                       GError **error)
{
    g_auto(Point) start = {0};
    if (since.source_bytes && !point_at_moment(timeline, since, &start, error))
        return false;
    g_autoptr(Notes) notes = notes_edit(timeline->store, timeline->capture, error);
    if (!notes)
        return false;
    json_auto_t *watches = copy_watches(notes);
    const char *subject;
    json_t *watch;
    void *next;
    json_object_foreach_safe(watches, next, subject,
                             watch) if (is_configured(watch) && !is_among(subjects, subject))
        json_object_del(watches, subject);
    for (; subjects && *subjects; subjects++) {
        if (!json_object_get(watches, *subjects))
            json_object_set_new(watches, *subjects, watch_new(start.places));
        json_object_set_new(json_object_get(watches, *subjects), "configured", json_true());
    }
    return save(notes, watches, error);
}

json_t *watches_json(Store *store, const CaptureInfo *capture, GError **error)
{
    g_autoptr(Notes) notes = notes_read(store, capture, error);
    if (notes && !watches_in(notes))
        return json_pack("{s:[]}", "watches");
    g_autoptr(GPtrArray) streams = notes ? store_streams(store, capture, error) : NULL;
    if (!streams)
        return NULL;
    g_autoptr(Survey) survey = survey_load(store, capture);
    json_t *list = json_array();
    const char *subject;
    json_t *watch;
    json_object_foreach ((json_t *)watches_in(notes), subject, watch) {
        json_t *json = survey_json(survey, store, capture, streams, subject, watch);
        json_object_set_new(json, "added", wall_time_json(json_number_at(watch, "added_us")));
        json_object_set_new(json, "configured", json_boolean(is_configured(watch)));
        json_array_append_new(list, json);
    }
    return json_pack("{s:o}", "watches", list);
}

static char **subjects_watched(const Timeline *timeline, GError **error)
{
    g_autoptr(Notes) notes =
        timeline->capture ? notes_read(timeline->store, timeline->capture, error) : NULL;
    if (timeline->capture && !notes)
        return NULL;
    if (!notes || !watches_in(notes)) {
        error_usage(error, "%s: it has no watches; name a function with --function",
                    timeline->trace->name);
        return NULL;
    }
    g_autoptr(GStrvBuilder) subjects = g_strv_builder_new();
    const char *subject;
    json_t *watch;
    json_object_foreach ((json_t *)watches_in(notes), subject, watch)
        g_strv_builder_add(subjects, subject);
    return g_strv_builder_end(subjects);
}

/* Adds a gauge to each subject's array. */
static bool read_stretch(Analysis *analysis, const Stretch *stretch, char *const *subjects,
                         const GPtrArray *gauges, GError **error)
{
    const StreamInfo *stream = stretch->stream;
    const Setup *setup = trace_setup(analysis->timeline.trace, stream, stretch->to - 1, error);
    if (!setup)
        return false;
    g_auto(Reading) reading = {0};
    for (unsigned i = 0; subjects[i]; i++) {
        Gauge *gauge = gauge_new(stream->buffer, stream->id);
        g_ptr_array_add(gauges->pdata[i], gauge);
        reading_add(&reading, analysis, subjects[i], setup, gauge);
    }
    return !reading.count ||
           analysis_sift(analysis,
                         &(Course){*stretch, reading_hear, &reading, .sifts_whole_parts = true},
                         reading_sift, error);
}

json_t *watches_of_past(Analysis *analysis, GArray *scope, char *const *subjects, GError **error)
{
    g_auto(GStrv) own = subjects ? NULL : subjects_watched(&analysis->timeline, error);
    subjects = own ? own : subjects;
    if (!subjects || !watches_check(subjects, NULL, error))
        return NULL;
    g_autoptr(GPtrArray) gauges = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (unsigned i = 0; subjects[i]; i++) {
        g_autoptr(GArray) selection = own ? NULL : subject_select(analysis, subjects[i], error);
        if (!own && !selection)
            return NULL;
        g_ptr_array_add(gauges, g_ptr_array_new_with_free_func((GDestroyNotify)gauge_free));
    }
    scope_prefer_instructions(analysis, scope);
    for (unsigned i = 0; i < scope->len; i++) {
        const Stretch *stretch = &g_array_index(scope, Stretch, i);
        if (stretch->from < stretch->to &&
            !read_stretch(analysis, stretch, subjects, gauges, error))
            return NULL;
    }
    json_t *list = json_array();
    for (unsigned i = 0; subjects[i]; i++) {
        json_t *json = gauges_json(subjects[i], gauges->pdata[i]);
        json_object_del(json, "recent_per_second");
        json_array_append_new(list, json);
    }
    return json_pack("{s:o, s:o}", "watches", list, "covered",
                     analysis_covered_json(analysis, scope));
}
