#include "base/spelling.h"

#include <glib.h>
#include <stdbool.h>

enum {
    COMPARED_LENGTH = 96,
    NEAR = 2,
};

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

unsigned spelling_distance(const char *typed, const char *name)
{
    size_t length = strnlen(typed, COMPARED_LENGTH);
    size_t name_length = strnlen(name, COMPARED_LENGTH);
    unsigned rows[3][COMPARED_LENGTH + 1] = {{0}}; /* the last three of the table */
    for (unsigned i = 0; i <= length; i++)
        rows[0][i] = i;
    for (unsigned j = 1; j <= name_length; j++) {
        unsigned *row = rows[j % 3];
        const unsigned *last = rows[(j + 2) % 3];
        row[0] = j;
        for (unsigned i = 1; i <= length; i++) {
            row[i] = MIN(last[i - 1] + !same_letter(typed[i - 1], name[j - 1]),
                         MIN(last[i], row[i - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(typed[i - 1], name[j - 2]) &&
                same_letter(typed[i - 2], name[j - 1]))
                row[i] = MIN(row[i], rows[(j + 1) % 3][i - 2] + 1);
        }
    }
    unsigned edits = rows[name_length % 3][length];
    return strcasestr(name, typed) ? MIN(edits, NEAR) : edits;
}

void guess_consider(Guess *guess, const char *name)
{
    unsigned distance = spelling_distance(guess->typed, name);
    bool is_near = distance <= NEAR && 2 * distance <= strlen(guess->typed);
    if (is_near && (!guess->best || distance < guess->distance))
        *guess = (Guess){guess->typed, name, distance};
}
