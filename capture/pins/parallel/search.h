/* Looks for the data pins of a port, their order and TRACECTL among the channels.
 * Threads: any; it keeps no state. */
#pragma once

#include "capture/pins/parallel/rating.h"
#include "capture/pins/parallel/readings.h"

typedef struct Guess {
    Wiring wiring;
    bool natural; /* as given, or in the order of the channels or of their names, up or down */
    Rating rating;
} Guess;

/*
 * Appends the few likeliest Guesses. The start has the clock. If it has a width, it is tried first;
 * if not, its TRACECTL is kept to. Raw words have no logic format, and only their order is open.
 */
void search_pins(const Wiring *start, const LogicFormat *logic, const Readings *readings,
                 const Judge *judge, GArray *guesses);

/* A stable sort, by score. */
void guesses_sort(GArray *guesses);
