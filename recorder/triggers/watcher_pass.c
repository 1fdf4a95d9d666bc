/* One look at a capture: finds the sightings, and saves their notes with the progress. */
#include "base/log.h"
#include "recorder/triggers/watcher_private.h"

#define PROGRESS_SETTING "watched"

enum {
    SAVE_INTERVAL_US = 10 * 60 * G_USEC_PER_SEC, /* after a crash, so much is looked at again */
    UNWATCHED_JOIN_US = 60 * G_USEC_PER_SEC,
};

/* One look at the capture. */
typedef struct Pass {
    Timeline timeline;
    Round round;
    Inbox inbox;
    json_t *progress;
    bool must_save;
    bool is_behind; /* a next pass would get further at once */
} Pass;

/* The next pass begins again from the progress. */
static void forget_streams(Watcher *watcher)
{
    g_hash_table_remove_all(watcher->finders);
    rule_checker_forget(&watcher->checker);
}

static void adopt_list(Watcher *watcher, const Inbox *inbox)
{
    forget_streams(watcher);
    g_clear_pointer(&watcher->list, watchlist_unref);
    watcher->list = inbox->list;
    watcher->since = inbox->list_since;
    watcher->saved_us = 0;
    if (!watcher->list->causes->len)
        g_clear_pointer(&watcher->progress, json_decref);
    if (inbox->target) {
        follower_clear(&watcher->follower);
        watcher->follower.current = inbox->target;
    }
}

static bool follows_files(const Watcher *watcher)
{
    return watcher->list->followed_elf || watcher->list->followed_images;
}

static bool load_progress(Watcher *watcher, const Timeline *timeline, const Notes *notes,
                          GError **error)
{
    if (!watcher->progress)
        watcher->progress = json_deep_copy(notes_setting(notes, PROGRESS_SETTING));
    g_auto(Point) start = {0};
    if (watcher->progress ||
        (watcher->since.source_bytes && !point_at_moment(timeline, watcher->since, &start, error)))
        return watcher->progress != NULL;
    watcher->progress =
        json_pack("{s:o, s:I}", "places", start.places ? json_incref(start.places) : json_array(),
                  "source_bytes", (json_int_t)watcher->since.source_bytes);
    json_auto_t *list = notes_list(notes);
    size_t index;
    json_t *note;
    json_array_foreach (list, index, note)
        if (note_moment(note).elapsed_us < watcher->since.elapsed_us)
            json_object_set(watcher->progress, "note", json_object_get(note, "id"));
    return true;
}

/* Rules that are new go on from where the triggers are. */
static bool hold_to_rules(Watcher *watcher, Pass *pass, GError **error)
{
    if (!watcher->list->rules->len) {
        json_object_del(pass->progress, "rule_places");
        return true;
    }
    if (!json_object_get(pass->progress, "rule_places"))
        json_object_set_new(pass->progress, "rule_places",
                            json_deep_copy(json_object_get(pass->progress, "places")));
    bool went_well =
        rule_checker_advance(&watcher->checker, &pass->timeline,
                             json_object_get(pass->progress, "rule_places"), &pass->round, error);
    pass->is_behind |= watcher->checker.is_behind;
    return went_well;
}

static bool look_at_streams(Watcher *watcher, Pass *pass, GError **error)
{
    const Timeline *timeline = &pass->timeline;
    json_t *places = json_object_get(pass->progress, "places");
    const json_t *rule_places = json_object_get(pass->progress, "rule_places");
    watcher->own.lag_bytes = watcher->own.lag_us = 0;
    for (unsigned i = 0; i < timeline->trace->streams->len; i++) {
        const StreamInfo *stream = timeline->trace->streams->pdata[i];
        void *key = GSIZE_TO_POINTER(stream->key);
        CauseFinder *finder = g_hash_table_lookup(watcher->finders, key);
        if (!finder)
            g_hash_table_insert(watcher->finders, key,
                                finder = cause_finder_new(places_offset(places, stream)));
        if (!cause_finder_advance(finder, stream, &pass->round, error))
            return false;
        uint64_t offset = MIN(cause_finder_offset(finder), stream->end);
        places_set(places, stream, offset);
        pass->is_behind |= offset < stream->end;
        if (rule_places)
            offset = MIN(offset, places_offset(rule_places, stream));
        Moment reached = timeline->capture->last;
        if (offset < stream->end &&
            !store_arrival(timeline->store, timeline->capture, stream, offset, &reached, error))
            return false;
        watcher->own.lag_bytes += stream->end - offset;
        watcher->own.lag_us =
            MAX(watcher->own.lag_us, timeline->capture->last.elapsed_us - reached.elapsed_us);
    }
    pass->round.passed_bytes = MAX(pass->round.passed_bytes, pass->round.passed_by_rules);
    return true;
}

static void add_sighting(Pass *pass, const Cause *cause, Moment moment)
{
    Sighting sighting = {cause, .first = moment, .last = moment, .count = 1,
                         .detail = g_strdup(cause->argument)};
    g_array_append_val(pass->round.sightings, sighting);
}

static bool look_beside_streams(Watcher *watcher, Pass *pass, GError **error)
{
    g_autoptr(GArray) marks =
        store_port_triggers(pass->timeline.store, pass->timeline.capture,
                            json_number_at(pass->progress, "source_bytes"), error);
    if (!marks)
        return false;
    const Inbox *inbox = &pass->inbox;
    if (watcher->silent_since_us != inbox->heard_us)
        watcher->silent_causes = 0;
    watcher->silent_since_us = inbox->heard_us;
    for (unsigned i = 0; i < watcher->list->causes->len; i++) {
        const Cause *cause = watcher->list->causes->pdata[i];
        for (unsigned j = 0; cause->kind == CAUSE_TRIGGER && j < marks->len; j++)
            add_sighting(pass, cause, g_array_index(marks, Moment, j));
        if (cause->kind == CAUSE_RESET && inbox->reset.wall_us)
            add_sighting(pass, cause, inbox->reset);
        if (cause->kind == CAUSE_SILENCE && inbox->heard_us && !(watcher->silent_causes >> i & 1) &&
            g_get_monotonic_time() - inbox->heard_us >= cause->silence_us) {
            watcher->silent_causes |= UINT64_C(1) << i;
            add_sighting(pass, cause, inbox->last_trace);
        }
    }
    if (marks->len)
        json_object_set_new(
            pass->progress, "source_bytes",
            json_integer((json_int_t)g_array_index(marks, Moment, marks->len - 1).source_bytes));
    return true;
}

static int compare_sightings(const void *left, const void *right)
{
    int64_t a = ((const Sighting *)left)->first.elapsed_us;
    int64_t b = ((const Sighting *)right)->first.elapsed_us;
    return (a > b) - (a < b);
}

static bool date_sightings(Pass *pass, GError **error)
{
    const Timeline *at = &pass->timeline;
    for (unsigned i = 0; i < pass->round.sightings->len; i++) {
        Sighting *each = &g_array_index(pass->round.sightings, Sighting, i);
        if (each->stream && (!store_arrival(at->store, at->capture, each->stream, each->offset,
                                            &each->first, error) ||
                             !store_arrival(at->store, at->capture, each->stream, each->last_offset,
                                            &each->last, error)))
            return false;
    }
    g_array_sort(pass->round.sightings, compare_sightings);
    return true;
}

/* Finds where the rebuilt firmware began to run, if it has. */
static bool find_switch(const Watcher *watcher, const Pass *pass, const Notes *notes, Point *point,
                        GError **error)
{
    for (unsigned i = 0; i < pass->round.sightings->len; i++) {
        const Sighting *reset = &g_array_index(pass->round.sightings, Sighting, i);
        if (reset->cause->trigger || reset->last.wall_us < watcher->follower.built_us)
            continue;
        uint64_t offset =
            reset->first.wall_us < watcher->follower.built_us ? reset->last_offset : reset->offset;
        return reset->stream ? point_at_offset(&pass->timeline, reset->stream, offset, point, error)
                             : point_at_moment(&pass->timeline, reset->first, point, error);
    }
    const json_t *request = notes_setting(notes, SWITCH_SETTING);
    return !request || point_at_moment(&pass->timeline, note_moment(request), point, error);
}

static bool switch_firmware(Watcher *watcher, const Pass *pass, const Period *period,
                            GError **error)
{
    json_auto_t *note = annotate_firmware(&pass->timeline, period, watcher->follower.next, error);
    if (!note)
        return false;
    log_notice("capture '%s': note %" PRId64 ": it now runs the rebuilt %s", watcher->name,
               json_number_at(note, "id"), json_text_at(note, "text"));
    follower_switch(&watcher->follower);
    return true;
}

static void note_unwatched(Watcher *watcher, const Pass *pass, Notes *notes)
{
    Moment now = pass->timeline.capture->last;
    const json_t *earlier = notes_find(notes, json_number_at(pass->progress, "unwatched"), NULL);
    bool goes_on = earlier && now.elapsed_us - json_number_at(earlier, "to_us") < UNWATCHED_JOIN_US;
    json_auto_t *note =
        goes_on ? json_deep_copy(earlier)
                : annotation_new("unwatched",
                                 &(Point){now, json_object_get(watcher->progress, "places")},
                                 "retention deleted trace before the triggers had seen it");
    json_object_set_new(
        note, "bytes",
        json_integer(json_number_at(note, "bytes") + (json_int_t)pass->round.passed_bytes));
    json_object_set_new(note, "to_us", json_integer(now.elapsed_us));
    if (goes_on) {
        notes_put(notes, note);
        return;
    }
    log_notice("capture '%s': %s; keep more, or watch for less", watcher->name,
               json_text_at(note, "text"));
    if (notes_add(notes, note, NULL))
        json_object_set(pass->progress, "unwatched", json_object_get(note, "id"));
}

static void find_requests(Watcher *watcher, Pass *pass, const Notes *notes)
{
    json_auto_t *list = notes_list(notes);
    int64_t seen = json_number_at(pass->progress, "note");
    size_t index;
    json_t *note;
    json_array_foreach (list, index, note) {
        if (json_number_at(note, "id") <= seen ||
            g_strcmp0(json_text_at(note, "cause"), "request") != 0)
            continue;
        for (unsigned i = 0; i < watcher->list->causes->len; i++) {
            const Cause *cause = watcher->list->causes->pdata[i];
            if (cause->kind == CAUSE_REQUEST)
                firing_add_news(&watcher->firing, cause->trigger, note);
        }
        json_object_set(pass->progress, "note", json_object_get(note, "id"));
        pass->must_save = true;
    }
}

/* The notes and the progress are saved as one, so that a crash makes no trigger fire twice. */
static bool save(Watcher *watcher, Pass *pass, GError **error)
{
    g_autoptr(Notes) notes = notes_edit(watcher->store, pass->timeline.capture, error);
    if (!notes ||
        !firing_record(&watcher->firing, &pass->timeline, notes, pass->round.sightings, error))
        return false;
    if (pass->round.passed_bytes)
        note_unwatched(watcher, pass, notes);
    notes_set(notes, PROGRESS_SETTING, json_deep_copy(pass->progress));
    notes_set(notes, FOLLOWS_SETTING, follows_files(watcher) ? json_true() : NULL);
    if (!watcher->follower.next)
        notes_set(notes, SWITCH_SETTING, NULL);
    if (!notes_save(notes, error))
        return false;
    watcher->own.passed_bytes += pass->round.passed_bytes;
    watcher->saved_us = g_get_monotonic_time();
    return true;
}

static bool look_and_note(Watcher *watcher, Pass *pass, GError **error)
{
    g_autoptr(Notes) notes = notes_read(watcher->store, pass->timeline.capture, error);
    if (!notes || !load_progress(watcher, &pass->timeline, notes, error))
        return false;
    if (follows_files(watcher))
        follower_look(&watcher->follower, watcher->list, watcher->name);
    json_auto_t *progress = pass->progress = json_deep_copy(watcher->progress);
    pass->round.next_firmware = watcher->follower.next;
    g_auto(Period) rebuilt = {0};
    if (!hold_to_rules(watcher, pass, error) || !look_at_streams(watcher, pass, error) ||
        !look_beside_streams(watcher, pass, error) || !date_sightings(pass, error) ||
        (watcher->follower.next && !find_switch(watcher, pass, notes, &rebuilt.from, error)))
        return false;
    if (rebuilt.from.places) {
        /* What followed was decoded with the old code, so the pass is made again. */
        forget_streams(watcher);
        pass->is_behind = true;
        watcher->silent_causes = 0;
        watcher_hear_reset(watcher, pass->inbox.reset);
        return switch_firmware(watcher, pass, &rebuilt, error);
    }
    find_requests(watcher, pass, notes);
    bool is_due =
        !watcher->saved_us || g_get_monotonic_time() - watcher->saved_us > SAVE_INTERVAL_US;
    if ((pass->must_save || is_due || pass->round.sightings->len || pass->round.passed_bytes ||
         notes_setting(notes, SWITCH_SETTING)) &&
        !save(watcher, pass, error))
        return false;
    json_decref(watcher->progress);
    watcher->progress = json_incref(progress);
    firing_announce(&watcher->firing, &pass->timeline);
    return true;
}

static bool watch(Watcher *watcher, Pass *pass, GError **error)
{
    if (!watcher->store && !(watcher->store = store_open(watcher->directory, error)))
        return false;
    g_autoptr(CaptureInfo) capture = store_find_capture(watcher->store, watcher->name, error);
    g_autoptr(Trace) trace =
        capture ? trace_from_store(watcher->store, capture, NULL, watcher->images, error) : NULL;
    g_autoptr(GArray) sightings = sightings_new();
    pass->timeline = (Timeline){watcher->store, capture, trace};
    pass->round = (Round){trace, watcher->list, .sightings = sightings};
    return trace && look_and_note(watcher, pass, error);
}

bool watcher_make_pass(Watcher *watcher, const Inbox *inbox, bool must_save)
{
    if (inbox->list)
        adopt_list(watcher, inbox);
    Pass pass = {.inbox = *inbox, .must_save = must_save};
    g_autoptr(GError) error = NULL;
    if (!watcher->list || !watcher->list->causes->len)
        return false;
    if (watch(watcher, &pass, &error)) {
        g_clear_pointer(&watcher->problem, g_free);
        return pass.is_behind;
    }
    if (g_strcmp0(watcher->problem, error->message) != 0)
        log_notice("capture '%s': its triggers wait until this is mended: %s", watcher->name,
                   error->message);
    g_free(watcher->problem);
    watcher->problem = g_strdup(error->message);
    forget_streams(watcher);
    json_array_clear(watcher->firing.news);
    json_object_clear(watcher->firing.latest);
    watcher->silent_causes = 0;
    return false;
}
