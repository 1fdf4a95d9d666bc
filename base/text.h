/* Text from outside, made safe to show.
 * Threads: any. */
#pragma once

#include <glib.h>

/* Paths and names may hold anything, and must stay one harmless line on a terminal. */
static inline char *printable_text(const char *text)
{
    char *shown = g_utf8_make_valid(text ? text : "", -1);
    for (char *at = shown; *at; at++)
        *at = g_ascii_iscntrl(*at) ? '?' : *at;
    return shown;
}
