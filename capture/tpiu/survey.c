#include "capture/tpiu/survey.h"

enum {
    /* Noise names four IDs a frame, seldom the same. A real source joins in now and then. */
    WILD_NEW_IDS = 4,
};

typedef struct Oddities {
    unsigned new_ids;
    bool illegal; /* a reserved ID, a stray flag, or text */
    bool dirty_padding;
} Oddities;

typedef struct Walk {
    Survey survey;
    unsigned id;
    bool seen[ID_LIMIT];
} Walk;

/* A boot message on the same wire breaks no rule of the format, since it never sets bit 7. */
static bool is_text(const uint8_t *frame)
{
    for (unsigned i = 0; i < FRAME_SIZE; i++)
        if (!g_ascii_isprint(frame[i]) && !g_ascii_isspace(frame[i]))
            return false;
    return true;
}

/* id is the one in force before the frame. */
static bool has_dirty_padding(const uint8_t *frame, unsigned id)
{
    Slot slots[FRAME_SLOTS];
    frame_split(frame, slots);
    for (unsigned i = 0; i < FRAME_SLOTS; i++) {
        if (slots[i].is_id)
            id = slots[i].value;
        else if (id == ID_PADDING && slots[i].value != 0)
            return true;
    }
    return false;
}

static Oddities inspect(Walk *walk, const bool *known_ids, const uint8_t *frame)
{
    Oddities found = {.illegal = frame_has_stray_flag(frame)};
    unsigned strangers = 0;
    unsigned first_id = walk->id;
    bool is_padded = first_id == ID_PADDING;
    unsigned places = 0;
    for (unsigned at = 0; at < FRAME_SLOTS; at += 2)
        places |= (frame[at] & 1U) << at;
    for (; places; places &= places - 1) {
        unsigned at = __builtin_ctz(places);
        unsigned id = walk->id = frame[at] >> 1;
        is_padded |= id == ID_PADDING;
        if (id == ID_PADDING || id_is_marker(id))
            continue;
        found.illegal |= !id_is_source(id);
        found.new_ids += !known_ids[id] && !walk->seen[id];
        walk->seen[id] = true;
        walk->survey.mentions += id_is_source(id);
        walk->survey.known_mentions += known_ids[id];
        walk->survey.leading_mentions += at == 0 && !(frame[FRAME_SLOTS] & 1); /* not delayed */
        strangers += !known_ids[id];
    }
    found.illegal |= strangers >= 2 && is_text(frame);
    found.dirty_padding = is_padded && has_dirty_padding(frame, first_id);
    return found;
}

static Survey conclude(Survey survey, SurveyEnd how)
{
    survey.how = how;
    if (survey.calm == 0)
        survey.calm = survey.end;
    return survey;
}

Survey survey_frames(const Window *window, size_t start, unsigned id)
{
    Walk walk = {.survey = {.start = start, .end = start}, .id = id};
    Survey *survey = &walk.survey;
    Survey before_burst = *survey;
    Oddities burst = {0};
    for (;;) {
        Token token;
        token_read(&token, window->bytes + survey->end, window->size - survey->end, false);
        if (token.kind == TOKEN_INCOMPLETE)
            return conclude(*survey, SURVEY_OPEN);
        if (token.kind == TOKEN_BROKEN)
            return conclude(before_burst, SURVEY_WILD);
        if (token.kind != TOKEN_FRAME)
            return conclude(*survey, SURVEY_SYNCED);

        Oddities found = inspect(&walk, window->known_ids, token.frame);
        survey->end += token.size;
        survey->frames++;
        survey->faults += found.illegal || found.dirty_padding;
        survey->illegal += found.illegal;
        survey->new_ids += found.new_ids;
        burst.new_ids += found.new_ids;
        burst.illegal |= found.illegal;
        if (burst.illegal && burst.new_ids >= WILD_NEW_IDS)
            return conclude(before_burst, SURVEY_WILD);
        if (!found.illegal && found.new_ids == 0) {
            if (survey->calm == 0)
                survey->calm = survey->end;
            before_burst = *survey;
            burst = (Oddities){0};
        }
    }
}

Rating survey_rate(const Window *window, const Survey *survey)
{
    Rating rating = {0};
    if (!window->sink->score)
        return rating;
    GByteArray *streams[ID_LIMIT] = {0};
    unsigned id = ID_NOBODY;
    Token token;
    for (size_t at = survey->start; at < survey->end; at += token.size) {
        token_read(&token, window->bytes + at, survey->end - at, false);
        if (token.kind != TOKEN_FRAME)
            break;
        Slot slots[FRAME_SLOTS];
        frame_split(token.frame, slots);
        for (unsigned i = 0; i < FRAME_SLOTS;) {
            uint8_t run[FRAME_SLOTS];
            unsigned size = 0;
            for (; i < FRAME_SLOTS && !slots[i].is_id; i++)
                run[size++] = slots[i].value;
            if (size && id_is_source(id))
                streams[id] =
                    g_byte_array_append(streams[id] ? streams[id] : g_byte_array_new(), run, size);
            if (i < FRAME_SLOTS)
                id = slots[i++].value;
        }
    }

    /* Evidence against would favour the alignment that yields the fewest bytes. */

    for (id = 0; id < ID_LIMIT; id++) {
        g_autoptr(GByteArray) stream = streams[id];
        if (!stream)
            continue;
        int64_t score =
            window->sink->score(window->sink->context, (int)id, stream->data, stream->len);
        rating.score += MAX(score, 0);
        rating.bytes += stream->len;
    }
    return rating;
}
