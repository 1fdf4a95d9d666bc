#include "recorder/triggers/cause_finder.h"

#include "analysis/trail.h"
#include "analysis/walk.h"
#include "base/array.h"
#include "base/log.h"
#include "decode/exception.h"
#include "decode/target/place.h"

enum {
    ROUND_SIZE = 8 << 20,
    SIGHTINGS_PER_ROUND = 256, /* for each cause; dating one costs a read */
    PORT_LIMIT = 256,
    ENTRY_LIMIT = 16,
};

typedef struct Line {
    GString *text;
    uint64_t offset;
    uint64_t matched; /* a bit for each cause */
} Line;

/* Code whose running is a sighting. */
typedef struct Spot {
    uint64_t address;
    uint64_t size;
    uint64_t sampled_size; /* a PC sample anywhere in a function shows that it was reached */
    unsigned cause;
} Spot;

struct CauseFinder {
    uint64_t offset;
    char *decoded_as; /* the state and the spots hold for this protocol and description */
    GBytes *state;
    GArray *spots;
    GHashTable *lines; /* by port */

    Round *round;
    const StreamInfo *stream;
    uint64_t spacing;
    unsigned latest[CAUSE_LIMIT]; /* one past the index of each cause's last sighting */
};

static void sighting_clear(void *sighting)
{
    g_free(((Sighting *)sighting)->detail);
    json_decref(((Sighting *)sighting)->violation);
}

GArray *sightings_new(void)
{
    GArray *sightings = g_array_new(false, false, sizeof(Sighting));
    g_array_set_clear_func(sightings, sighting_clear);
    return sightings;
}

static void line_free(void *line)
{
    g_string_free(((Line *)line)->text, true);
    g_free(line);
}

CauseFinder *cause_finder_new(uint64_t offset)
{
    CauseFinder *finder = g_new(CauseFinder, 1);
    *finder = (CauseFinder){offset, .spots = g_array_new(false, false, sizeof(Spot)),
                            .lines = g_hash_table_new_full(NULL, NULL, NULL, line_free)};
    return finder;
}

void cause_finder_free(CauseFinder *finder)
{
    g_free(finder->decoded_as);
    g_clear_pointer(&finder->state, g_bytes_unref);
    g_array_unref(finder->spots);
    g_hash_table_unref(finder->lines);
    g_free(finder);
}

uint64_t cause_finder_offset(const CauseFinder *finder)
{
    return finder->offset;
}

static const Cause *cause_at(const CauseFinder *finder, unsigned index)
{
    const GPtrArray *causes = finder->round->list->causes;
    return index < causes->len ? causes->pdata[index] : NULL;
}

static void sight(CauseFinder *finder, unsigned cause, uint64_t offset, const char *detail)
{
    GArray *all = finder->round->sightings;
    Sighting *latest =
        finder->latest[cause] ? &g_array_index(all, Sighting, finder->latest[cause] - 1) : NULL;
    if (latest && offset < latest->offset + finder->spacing) {
        latest->last_offset = MAX(latest->last_offset, offset);
        latest->count++;
        return;
    }
    Sighting sighting = {cause_at(finder, cause),   finder->stream, offset, offset, .count = 1,
                         .detail = g_strdup(detail)};
    finder->latest[cause] = g_array_append_val(all, sighting)->len;
}

static void sight_kind(CauseFinder *finder, CauseKind kind, uint64_t offset, const char *detail)
{
    const Cause *cause;
    for (unsigned i = 0; (cause = cause_at(finder, i)); i++)
        if (cause->kind == kind &&
            (kind != CAUSE_EXCEPTION || g_ascii_strcasecmp(cause->argument, detail) == 0))
            sight(finder, i, offset, detail);
}

static void see_exception(CauseFinder *finder, uint64_t offset, ExceptionName name)
{
    sight_kind(finder, CAUSE_EXCEPTION, offset, name.text);
    if (exception_is_fault(name))
        sight_kind(finder, CAUSE_FAULT, offset, name.text);
    if (g_ascii_strcasecmp(name.text, "reset") == 0)
        sight_kind(finder, CAUSE_RESET, offset, NULL);
}

static void see_code(CauseFinder *finder, uint64_t offset, uint64_t address, uint64_t size,
                     bool sampled)
{
    FOR_EACH_IN (finder->spots, const Spot, spot)
        if (address < spot->address + (sampled ? spot->sampled_size : spot->size) &&
            spot->address < address + size)
            sight(finder, spot->cause, offset, cause_at(finder, spot->cause)->argument);
}

static void match_line(CauseFinder *finder, Line *line, GRegexMatchFlags flags)
{
    const Cause *cause;
    for (unsigned i = 0; line->text->len && (cause = cause_at(finder, i)); i++) {
        if (cause->pattern && !(line->matched >> i & 1) &&
            g_regex_match(cause->pattern, line->text->str, flags, NULL)) {
            line->matched |= UINT64_C(1) << i;
            sight(finder, i, line->offset, line->text->str);
        }
    }
}

/* The last words of a target that halts may lack their line end. */
static void match_unfinished(void *port G_GNUC_UNUSED, void *line, void *finder)
{
    match_line(finder, line, G_REGEX_MATCH_NOTEOL);
}

static void see_text(CauseFinder *finder, const Event *event)
{
    void *port = GUINT_TO_POINTER((unsigned)event->stimulus.master << 16 | event->stimulus.port);
    Line *line = g_hash_table_lookup(finder->lines, port);
    if (!line) {
        if (g_hash_table_size(finder->lines) == PORT_LIMIT)
            g_hash_table_remove_all(finder->lines);
        line = g_memdup2(&(Line){.text = g_string_new(NULL)}, sizeof *line);
        g_hash_table_insert(finder->lines, port, line);
    }
    for (unsigned i = 0; i < event->stimulus.size; i++) {
        char character = (char)(event->stimulus.value >> 8 * i);
        bool ends = character == '\n' || character == '\r';
        if (!line->text->len)
            line->offset = event->offset;
        if (character && !ends)
            g_string_append_c(line->text, character);
        if (ends || line->text->len == LINE_LIMIT) {
            match_line(finder, line, 0);
            g_string_truncate(line->text, 0);
            line->matched = 0;
        }
    }
}

static void see_gap(CauseFinder *finder, const Event *event)
{
    if (event->gap.reason == GAP_DELETED)
        finder->round->passed_bytes += event->gap.detail;
    if (event->gap.reason == GAP_UNKNOWN_MEMORY && !(event->flags & EVENT_NO_ADDRESS))
        see_code(finder, event->offset, event->gap.detail, 2, false);
}

static void see_other(CauseFinder *finder, const Event *event)
{
    if (event->type == EVENT_EXCEPTION)
        see_exception(finder, event->offset,
                      exception_name(event->exception.scheme, event->exception.number));
    else if (event->type == EVENT_EXCEPTION_TRACE &&
             event->exception_trace.action == EXCEPTION_ENTER)
        see_exception(finder, event->offset, exception_vector_name(event->exception_trace.number));
    else if (event->type == EVENT_PC_SAMPLE && !(event->flags & EVENT_NO_ADDRESS))
        see_code(finder, event->offset, event->pc_sample, 2, true);
    else if (event->type == EVENT_STIMULUS)
        see_text(finder, event);
    else if (event->type == EVENT_TRIGGER)
        sight_kind(finder, CAUSE_TRIGGER, event->offset, NULL);
    else if (event->type == EVENT_GAP)
        see_gap(finder, event);
}

static bool see_events(void *context, const Event *events, size_t count)
{
    CauseFinder *finder = context;
    for (const Event *event = events; event < events + count; event++) {
        if (!finder->state && event->offset < finder->offset)
            continue; /* the run-up from a sync */
        if (event->type == EVENT_RANGE)
            see_code(finder, event->offset, event->range.start, event->range.size, false);
        else
            see_other(finder, event);
    }
    return true;
}

/* A trace unit that is reset with its core reports no exception, but the program starts anew. */
static void add_entries(CauseFinder *finder, unsigned cause, const Target *target)
{
    for (unsigned i = 0; target && i < MIN(target->images->len, ENTRY_LIMIT); i++) {
        const Image *image = ((const ImageSpec *)target->images->pdata[i])->image;
        Spot spot = {image->entry, 1, 0, cause};
        const Spot *spots = (const Spot *)finder->spots->data;
        bool is_new = image->entry != 0;
        for (unsigned j = 0; j < finder->spots->len; j++)
            is_new &= spots[j].address != spot.address || spots[j].cause != cause;
        if (is_new)
            g_array_append_val(finder->spots, spot);
    }
}

static void find_spots(CauseFinder *finder, const Setup *setup)
{
    g_array_set_size(finder->spots, 0);
    const Cause *cause;
    for (unsigned i = 0; (cause = cause_at(finder, i)); i++) {
        g_autoptr(GError) problem = NULL;
        Place place;
        if (cause->kind == CAUSE_RESET)
            add_entries(finder, i, setup->target);
        if (cause->kind != CAUSE_ADDRESS && cause->kind != CAUSE_FUNCTION)
            continue;
        if (!place_parse(cause_kind_name(cause->kind), cause->argument, setup->target, &place,
                         &problem)) {
            log_notice("capture '%s': a trigger cannot fire: %s", finder->round->trace->name,
                       problem->message);
            continue;
        }
        Spot spot = {place.address, strstr(cause->argument, "..") ? place.size : 1,
                     MAX(place.size, 1), i};
        g_array_append_val(finder->spots, spot);
    }
}

static bool is_worth_decoding(const CauseFinder *finder, const Protocol *protocol)
{
    const Cause *cause;
    for (unsigned i = 0; protocol && (cause = cause_at(finder, i)); i++)
        if (cause->kind == CAUSE_TEXT ? protocol->is_software : cause->kind < CAUSE_SILENCE)
            return true;
    return false;
}

static void prepare(CauseFinder *finder, const Setup *setup)
{
    g_autofree char *description = target_to_text(setup->target);
    g_autofree char *decoded_as = g_strconcat(setup->unit.protocol->name, description, NULL);
    if (g_strcmp0(decoded_as, finder->decoded_as) != 0) {
        g_free(finder->decoded_as);
        finder->decoded_as = g_steal_pointer(&decoded_as);
        g_clear_pointer(&finder->state, g_bytes_unref);
        find_spots(finder, setup);
    }
    const Cause *cause;
    for (unsigned i = 0; (cause = cause_at(finder, i)); i++)
        if (cause->kind == CAUSE_RESET)
            add_entries(finder, i, finder->round->next_firmware);
}

static bool decode(CauseFinder *finder, const Setup *setup, uint64_t end, GError **error)
{
    g_auto(Walk) walk = {0};
    prepare(finder, setup);
    if (!walk_open(&walk, finder->round->trace, setup, see_events, finder, NULL))
        return true; /* registers that we do not decode; the doctor says so */
    walk.skips_triggers = true;
    walk.at = finder->offset;
    if (finder->state)
        decoder_restore(walk.decoder, finder->state);
    if ((!finder->state && !walk_seek(&walk, finder->offset, error)) || !walk_to(&walk, end, error))
        return false;
    g_hash_table_foreach(finder->lines, match_unfinished, finder);
    GBytes *state = decoder_save(walk.decoder);
    if (!finder->round->trace->growing && end == setup->stream->end)
        walk_finish(&walk);
    g_clear_pointer(&finder->state, g_bytes_unref);
    finder->state = state;
    return true;
}

/* Next to what retention deletes, nothing could be pinned in time. So it skips well ahead. */
static bool skip_deleted(CauseFinder *finder, GError **error)
{
    uint64_t resumed = finder->offset;
    if (!trace_pass_deleted(finder->round->trace, finder->stream, &resumed, error))
        return false;
    if (resumed == finder->offset)
        return true;
    finder->round->passed_bytes += resumed - finder->offset;
    finder->offset = resumed;
    g_clear_pointer(&finder->state, g_bytes_unref);
    return true;
}

bool cause_finder_advance(CauseFinder *finder, const StreamInfo *stream, Round *round,
                          GError **error)
{
    if (finder->offset >= stream->end)
        return true;
    finder->round = round;
    finder->stream = stream;
    memset(finder->latest, 0, sizeof finder->latest);
    const Setup *setup = trace_setup(round->trace, stream, finder->offset, error);
    if (setup && !is_worth_decoding(finder, setup->unit.protocol)) {
        finder->offset = setup->end;
        g_clear_pointer(&finder->state, g_bytes_unref);
        return true;
    }
    if (!setup || !skip_deleted(finder, error))
        return false;
    if (finder->offset >= setup->end)
        return true;
    uint64_t end = MIN(setup->end, finder->offset + ROUND_SIZE);
    finder->spacing = (end - finder->offset) / SIGHTINGS_PER_ROUND + 1;
    if (!decode(finder, setup, end, error))
        return false;
    finder->offset = end;
    return true;
}
