#include "analysis/formats/csv.h"

#include <string.h>

void csv_append_text(GString *line, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    const char *first = valid;
    while (*first &&
           (g_unichar_isspace(g_utf8_get_char(first)) || g_unichar_iscntrl(g_utf8_get_char(first))))
        first = g_utf8_next_char(first);
    g_string_append_c(line, '"');
    if (*first && strchr("=+-@", *first)) /* quotes do not stop a formula; an apostrophe does */
        g_string_append_c(line, '\'');
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (character == '"')
            g_string_append_c(line, '"');
        g_string_append_unichar(line, g_unichar_iscntrl(character) ? ' ' : character);
    }
    g_string_append_c(line, '"');
}
