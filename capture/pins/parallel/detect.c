#include "capture/pins/parallel/parallel.h"

#include "capture/pins/parallel/clock.h"
#include "capture/pins/parallel/search.h"

enum {
    MOST_CLOCKS = 3,
    MOST_CANDIDATES = 4,
};

static void list_ports(GArray *guesses)
{
    for (unsigned width = 1; width <= MOST_DATA_PINS; width *= 2) {
        Guess guess = {WIRING_NOT_KNOWN, .natural = true};
        guess.wiring.kind = WIRING_PORT;
        guess.wiring.width = width;
        for (unsigned i = 0; i < width; i++)
            guess.wiring.data[i] = (int)i;
        g_array_append_val(guesses, guess);
        guess.wiring.ctl = (int)width;
        g_array_append_val(guesses, guess);
    }
}

static void search_from(const Wiring *start, const Samples *samples, const Judge *judge,
                        GArray *guesses)
{
    g_autoptr(Readings) readings = readings_new(start, samples);
    search_pins(start, samples->logic, readings, judge, guesses);
}

static bool has_synced(const GArray *guesses)
{
    for (unsigned i = 0; i < guesses->len; i++)
        if (g_array_index(guesses, Guess, i).rating.synced)
            return true;
    return false;
}

static void search_clocks(const Wiring *given, const Samples *samples, const Judge *judge,
                          GArray *guesses)
{
    g_autoptr(GArray) clocks = clock_candidates(samples);
    for (unsigned i = 0; i < MIN(clocks->len, MOST_CLOCKS) && !has_synced(guesses); i++) {
        Wiring start = WIRING_NOT_KNOWN;
        start.kind = WIRING_PINS;
        start.clock = g_array_index(clocks, int, i);
        start.ctl = given->width ? NO_PIN : given->ctl;
        if (start.clock != start.ctl && start.clock != given->clock)
            search_from(&start, samples, judge, guesses);
    }
}

/* Syncs show at little cost, whereas garbage keeps the judge long. So those with some go first. */
static void rate_guesses(GArray *guesses, const Samples *samples, const Judge *judge)
{
    g_autoptr(GPtrArray) unsynced = g_ptr_array_new();
    for (unsigned i = 0; i < guesses->len; i++) {
        Guess *guess = &g_array_index(guesses, Guess, i);
        if (guess->rating.synced || wiring_shows_syncs(&guess->wiring, samples))
            guess->rating = rate_wiring(&guess->wiring, samples, judge);
        else
            g_ptr_array_add(unsynced, guess);
    }
    if (has_synced(guesses))
        return;
    for (unsigned i = 0; i < unsynced->len; i++) {
        Guess *guess = unsynced->pdata[i];
        guess->rating = rate_wiring(&guess->wiring, samples, judge);
    }
}

/* Leaves those that are trace, and of those only the ones with syncs if there are any. */
static void keep_trace(GArray *guesses, const Samples *samples, const Judge *judge)
{
    rate_guesses(guesses, samples, judge);
    bool synced = has_synced(guesses);
    for (unsigned i = guesses->len; i--;) {
        Rating *rating = &g_array_index(guesses, Guess, i).rating;
        rating->score = MAX(rating->score, 1);
        if (!rating_is_trace(*rating) || rating->synced != synced)
            g_array_remove_index(guesses, i);
    }
    guesses_sort(guesses);
}

GArray *parallel_candidates(const Wiring *given, const Samples *samples, const Judge *judge)
{
    g_autoptr(GArray) guesses = g_array_new(false, false, sizeof(Guess));
    if (given->width)
        search_from(given, samples, judge, guesses);
    if (samples->logic)
        search_clocks(given, samples, judge, guesses);
    else
        list_ports(guesses);
    keep_trace(guesses, samples, judge);

    /* Some orders differ only in bits that any value fits, so an odd one has to be better. */
    int64_t natural = 0;
    for (unsigned i = guesses->len; i--;)
        if (g_array_index(guesses, Guess, i).natural)
            natural = g_array_index(guesses, Guess, i).rating.score;
    GArray *candidates = g_array_new(false, false, sizeof(Candidate));
    for (unsigned i = 0; i < guesses->len && candidates->len < MOST_CANDIDATES; i++) {
        const Guess *guess = &g_array_index(guesses, Guess, i);
        Candidate candidate = {guess->wiring, guess->rating.score,
                               guess->rating.score < (int64_t)guess->rating.size / 2};
        if (guess->natural || !natural || score_is_better(guess->rating.score, natural))
            g_array_append_val(candidates, candidate);
    }
    return candidates;
}

void parallel_detect(const Wiring *given, const Samples *samples, const Judge *judge,
                     GArray *candidates)
{
    if (given->kind != WIRING_UNKNOWN &&
        given->kind != (samples->logic ? WIRING_PINS : WIRING_PORT))
        return;
    if (given->width) {
        Candidate only = {*given, .score = rate_wiring(given, samples, judge).score};
        g_array_append_vals(candidates, &only, only.score > 0);
        return;
    }
    g_autoptr(GArray) found = parallel_candidates(given, samples, judge);
    g_array_append_vals(candidates, found->data, found->len);
}
