#include "recorder/triggers/firing.h"

#include <gio/gio.h>

#include "analysis/answers/captures.h"
#include "base/log.h"

enum {
    RUNNING_LIMIT = 8,
    PARTING_US = 5 * G_USEC_PER_SEC,
    POLL_US = 10000,
};

void firing_init(Firing *firing)
{
    *firing = (Firing){json_object(), json_array(),
                       .commands = g_ptr_array_new_with_free_func(g_object_unref)};
}

static void reap(Firing *firing)
{
    for (unsigned i = firing->commands->len; i-- > 0;) {
        GSubprocess *command = firing->commands->pdata[i];
        if (g_subprocess_get_identifier(command))
            continue;
        if (!g_subprocess_get_successful(command))
            log_notice("trigger '%s': its command failed; try it in a shell",
                       (const char *)g_object_get_data(G_OBJECT(command), "trigger"));
        g_ptr_array_remove_index(firing->commands, i);
    }
}

void firing_clear(Firing *firing)
{
    int64_t deadline_us = g_get_monotonic_time() + PARTING_US;
    for (reap(firing); firing->commands->len && g_get_monotonic_time() < deadline_us; reap(firing))
        g_usleep(POLL_US);
    g_ptr_array_unref(firing->commands);
    json_decref(firing->latest);
    json_decref(firing->news);
}

void firing_add_news(Firing *firing, const Trigger *trigger, const json_t *note)
{
    json_t *news = json_deep_copy(note);
    json_object_set_new(news, "trigger", json_string(trigger->name));
    json_object_set_new(news, "command", json_foreign_text(trigger->command));
    json_array_append_new(firing->news, news);
    firing->fired++;
}

/* Each stream keeps its own count, since one fault may show in several. Returns that one's. */
static int64_t count_sighting(json_t *latest, const Sighting *sighting)
{
    const StreamInfo *stream = sighting->stream;
    g_autofree char *key =
        stream ? g_strdup_printf("count %d %s", stream->id, stream->buffer) : g_strdup("count");
    int64_t count = json_number_at(latest, key) + (int64_t)sighting->count;
    json_object_set_new(latest, key, json_integer(count));
    return count;
}

/* A pin that its budget or its user has ended stays so. */
static void prolong(Notes *notes, const json_t *earlier, const Sighting *sighting, int64_t count,
                    const Shelf *shelf)
{
    json_auto_t *note = json_deep_copy(earlier);
    json_t *pin = json_object_get(note, "pin");
    json_object_set_new(note, "count", json_integer(MAX(json_number_at(note, "count"), count)));
    int64_t to_us = sighting->last.elapsed_us + sighting->cause->trigger->window.after_us;
    if (pin && shelf->pinned_size < shelf->pin_budget && to_us > json_number_at(pin, "to_us"))
        json_object_set_new(pin, "to_us", json_integer(to_us));
    notes_put(notes, note);
}

static json_t *note_of(const Timeline *timeline, const Sighting *sighting, GError **error)
{
    const StreamInfo *stream = sighting->stream;
    g_auto(Point) point = {0};
    if (!(stream ? point_at_offset(timeline, stream, sighting->offset, &point, error)
                 : point_at_moment(timeline, sighting->first, &point, error)))
        return NULL;
    const char *detail = sighting->detail && *sighting->detail ? sighting->detail : NULL;
    json_t *note = annotation_new("trigger", &point, detail);
    json_object_update_new(note,
                           json_pack("{s:s, s:s, s:I}", "trigger", sighting->cause->trigger->name,
                                     "cause", cause_kind_name(sighting->cause->kind), "count",
                                     (json_int_t)sighting->count));
    json_object_set(note, "violation", sighting->violation);
    if (stream)
        json_object_set_new(note, "place",
                            json_pack("{s:s, s:i, s:I}", "buffer", stream->buffer, "id", stream->id,
                                      "offset", (json_int_t)sighting->offset));
    return note;
}

static bool record(Firing *firing, const Timeline *timeline, Notes *notes, Shelf *shelf,
                   const Sighting *sighting, GError **error)
{
    const Trigger *trigger = sighting->cause->trigger;
    g_autofree char *argument = g_utf8_make_valid(sighting->cause->argument, -1);
    g_autofree char *name =
        g_strjoin(" ", trigger->name, cause_kind_name(sighting->cause->kind), argument, NULL);
    json_t *latest = json_object_get(firing->latest, name);
    int64_t last_us = json_number_at(latest, "last_us");
    const json_t *earlier = latest ? notes_find(notes, json_number_at(latest, "id"), NULL) : NULL;
    if (earlier && sighting->first.elapsed_us < last_us + trigger->holdoff_us &&
        sighting->first.elapsed_us > note_moment(earlier).elapsed_us - trigger->holdoff_us) {
        prolong(notes, earlier, sighting, count_sighting(latest, sighting), shelf);
        json_object_set_new(latest, "last_us",
                            json_integer(MAX(last_us, sighting->last.elapsed_us)));
        return true;
    }
    json_auto_t *note = note_of(timeline, sighting, error);
    if (!note)
        return false;
    Window window = trigger->window;
    window.after_us += sighting->last.elapsed_us - sighting->first.elapsed_us;
    annotation_pin(timeline, shelf, note, window);
    bool is_kept = notes_add(notes, note, NULL);
    if (!is_kept)
        json_object_set_new(note, "refused", json_true());
    firing->refused += json_object_get(note, "refused") != NULL;
    firing_add_news(firing, trigger, note);
    json_object_set_new(firing->latest, name,
                        json_pack("{s:I, s:I}", "id", (json_int_t)json_number_at(note, "id"),
                                  "last_us", (json_int_t)sighting->last.elapsed_us));
    count_sighting(json_object_get(firing->latest, name), sighting);
    return true;
}

bool firing_record(Firing *firing, const Timeline *timeline, Notes *notes, const GArray *sightings,
                   GError **error)
{
    g_auto(Shelf) shelf = {0};
    if (sightings->len && !shelf_load(timeline->store, timeline->capture, notes, &shelf, error))
        return false;
    for (unsigned i = 0; i < sightings->len; i++) {
        const Sighting *sighting = &g_array_index(sightings, Sighting, i);
        if (sighting->cause->trigger && !record(firing, timeline, notes, &shelf, sighting, error))
            return false;
    }
    return true;
}

static void set_variable(GSubprocessLauncher *launcher, const char *name, const json_t *value)
{
    g_autofree char *number = g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    g_subprocess_launcher_setenv(launcher, name,
                                 json_is_string(value) ? json_string_value(value)
                                 : value               ? number
                                                       : "",
                                 true);
}

/* What the firmware wrote reaches the command only in its environment, and so stays text. */
static void run_command(Firing *firing, const Timeline *timeline, const json_t *note)
{
    const char *trigger = json_text_at(note, "trigger");
    if (firing->commands->len == RUNNING_LIMIT) {
        log_notice("trigger '%s': its command is not run, as %d still run; make it quicker, or "
                   "raise holdoff",
                   trigger, RUNNING_LIMIT);
        return;
    }
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_NONE);
    json_auto_t *time = wall_time_json(note_moment(note).wall_us);
    const json_t *place = json_object_get(note, "place");
    g_subprocess_launcher_unsetenv(launcher, "NOTIFY_SOCKET");
    g_subprocess_launcher_setenv(launcher, "TRACEKEEP_STORE", store_directory(timeline->store),
                                 true);
    g_subprocess_launcher_setenv(launcher, "TRACEKEEP_CAPTURE", timeline->capture->name, true);
    g_subprocess_launcher_setenv(launcher, "TRACEKEEP_PINNED",
                                 json_object_get(note, "refused") ? "0" : "1", true);
    set_variable(launcher, "TRACEKEEP_TRIGGER", json_object_get(note, "trigger"));
    set_variable(launcher, "TRACEKEEP_CAUSE", json_object_get(note, "cause"));
    set_variable(launcher, "TRACEKEEP_DETAIL", json_object_get(note, "text"));
    set_variable(launcher, "TRACEKEEP_NOTE", json_object_get(note, "id"));
    set_variable(launcher, "TRACEKEEP_TIME", time);
    set_variable(launcher, "TRACEKEEP_ID", json_object_get(place, "id"));
    set_variable(launcher, "TRACEKEEP_OFFSET", json_object_get(place, "offset"));
    set_variable(launcher, "TRACEKEEP_POSITION",
                 json_object_get(json_object_get(note, "violation"), "position"));
    g_autoptr(GError) error = NULL;
    GSubprocess *command = g_subprocess_launcher_spawn(launcher, &error, "/bin/sh", "-c",
                                                       json_text_at(note, "command"), NULL);
    if (!command) {
        log_notice("trigger '%s': %s; check its command", trigger, error->message);
        return;
    }
    g_object_set_data_full(G_OBJECT(command), "trigger", g_strdup(trigger), g_free);
    g_ptr_array_add(firing->commands, command);
}

void firing_announce(Firing *firing, const Timeline *timeline)
{
    reap(firing);
    size_t index;
    json_t *note;
    json_array_foreach (firing->news, index, note) {
        const char *text = json_text_at(note, "text");
        log_notice(
            "capture '%s': note %" PRId64 ": %s%s%s%s", timeline->capture->name,
            json_number_at(note, "id"), json_text_at(note, "cause"), text ? ": " : "",
            text ? text : "",
            json_object_get(note, "refused")
                ? "; not pinned, as pins have filled their budget; unpin some, or raise pinned-size"
                : "");
        if (json_text_at(note, "command"))
            run_command(firing, timeline, note);
    }
    json_array_clear(firing->news);
}
