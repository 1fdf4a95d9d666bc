#include "decode/etmv3/score.h"

enum {
    /* Four in five random headers are valid, so an error must outweigh many good packets. */
    ERROR_COST = 24,
    SYNC_WORTH = 64,
    CHANCE_SCORE = 12, /* what a few random bytes may earn */
    CONTEXT_ID_HEADER = 0x6E,
    MODE_TRIAL_SIZE = 2048, /* bytes that are enough to choose the mode */
};

/* The two protocols order an I-sync differently, so one read as the other looks strange. */
static bool is_likely_sync(const Etmv3Packet *packet)
{
    return !(packet->flags & (ETMV3_IRREGULAR | ETMV3_IN_PROGRESS)) &&
           (packet->isa == ETMV3_THUMB || (packet->isa == ETMV3_ARM && packet->address % 4 == 0));
}

typedef struct Evidence {
    bool awaits_i_sync;
    bool after_atoms;
} Evidence;

static int64_t weigh(Evidence *evidence, const Etmv3Packet *packet, int64_t length)
{
    bool after_atoms = evidence->after_atoms;
    bool awaited = evidence->awaits_i_sync;
    switch (packet->kind) {
    case ETMV3_BAD:
        *evidence = (Evidence){0};
        return -ERROR_COST;
    case ETMV3_A_SYNC:
        evidence->awaits_i_sync = true;
        return 0; /* ITM has the same one */
    case ETMV3_I_SYNC:
        evidence->awaits_i_sync = false;
        return !is_likely_sync(packet) ? -ERROR_COST : awaited ? SYNC_WORTH : length;
    case ETMV3_ATOMS:
        evidence->after_atoms = true;
        return length;
    case ETMV3_WAIT:
        return length;
    case ETMV3_BRANCH:
        /* Any odd byte is a branch, so a row of them proves nothing. */
        evidence->after_atoms = false;
        return packet->isa > ETMV3_THUMB ? -length : after_atoms ? length : 0;
    default:
        return 0;
    }
}

/* Some bytes, to be read in one mode after another. */
typedef struct Trial {
    Etmv3Parser *parse;
    const uint8_t *bytes;
    size_t size;
    int64_t ceiling;     /* no reading scores more: one for each byte, and the worth of the syncs */
    bool met_context_id; /* the last reading met a packet that can hold one */
} Trial;

static Trial trial_of(const Etmv3Scorer *scorer, const uint8_t *bytes, size_t size)
{
    int64_t syncs = protocol_count_syncs(etmv3_find_sync, bytes, size);
    return (Trial){scorer->parse, bytes, size, .ceiling = (int64_t)size + syncs * SYNC_WORTH};
}

/* Gives the rival's score as soon as the bytes that are left cannot beat it. */
static int64_t score_mode(Trial *trial, const Etmv3Config *mode, int64_t rival)
{
    Etmv3History history = {0};
    Evidence evidence = {0};
    Etmv3Packet packet;
    int64_t score = 0;
    trial->met_context_id = false;
    for (size_t at = 0, length; score + trial->ceiling - (int64_t)at > rival; at += length) {
        length = trial->parse(mode, &history, trial->bytes + at, trial->size - at, &packet);
        if (!length)
            return score;
        trial->met_context_id |=
            packet.kind == ETMV3_I_SYNC || trial->bytes[at] == CONTEXT_ID_HEADER;
        score += weigh(&evidence, &packet, (int64_t)length);
    }
    return rival;
}

/* Raises *best to the score of the best mode. False if none beats it. */
static bool choose_mode(const Etmv3Scorer *scorer, Trial *trial, int64_t *best, Etmv3Config *chosen)
{
    int64_t rival = *best;
    for (size_t i = 0; i < scorer->mode_count && trial->ceiling > *best; i++) {
        Etmv3Config mode = scorer->modes[i];
        do {
            int64_t score = score_mode(trial, &mode, *best);
            if (score > *best) {
                *best = score;
                *chosen = mode;
            }
            mode.context_id_size += 4;
        } while (trial->met_context_id && mode.context_id_size <= 4);
    }
    return *best > rival;
}

static void tabulate_modes(Etmv3Scorer *scorer)
{
    if (!g_once_init_enter(&scorer->tabulated))
        return;
    for (size_t i = 0; i < scorer->mode_count; i++) {
        scorer->modes[i].long_timestamps = true; /* a short one parses the same way */
        etmv3_config_tabulate(&scorer->modes[i]);
    }
    g_once_init_leave(&scorer->tabulated, true);
}

int64_t etmv3_score_modes(Etmv3Scorer *scorer, const uint8_t *bytes, size_t size, int64_t rival)
{
    tabulate_modes(scorer);
    int64_t to_beat = rival + (rival < 0 ? 0 : CHANCE_SCORE);
    Trial whole = trial_of(scorer, bytes, size);
    Etmv3Config mode;
    int64_t best = to_beat;
    if (size <= MODE_TRIAL_SIZE) {
        choose_mode(scorer, &whole, &best, &mode);
    } else {
        const uint8_t *sync = etmv3_find_sync(bytes, size);
        Trial part = trial_of(scorer, sync ? MIN(sync, bytes + size - MODE_TRIAL_SIZE) : bytes,
                              MODE_TRIAL_SIZE);
        int64_t best_of_part = to_beat - (whole.ceiling - part.ceiling);
        if (choose_mode(scorer, &part, &best_of_part, &mode))
            best = score_mode(&whole, &mode, to_beat);
    }
    return best - CLAMP(best, 0, CHANCE_SCORE);
}
