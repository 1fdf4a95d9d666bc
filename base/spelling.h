/* Which name a mistyped word was meant to be.
 * Threads: any. */
#pragma once

/* The edits from one to the other, in any letter case; a swap of neighbours is one. Only the first
 * 96 bytes count. A name that holds the typed text is near, however much longer it is. */
unsigned spelling_distance(const char *typed, const char *name);

typedef struct Guess {
    const char *typed;
    const char *best; /* NULL until a name is near enough to be offered */
    unsigned distance;
} Guess;

void guess_consider(Guess *guess, const char *name);
