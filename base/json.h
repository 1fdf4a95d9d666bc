/* Jansson, with the few things that it lacks.
 * Threads: any. */
#pragma once

#include <glib.h>
#include <inttypes.h>
#include <jansson.h>

/* For what can pass 2^53, where JavaScript's numbers stop being exact. */
static inline json_t *json_hex(uint64_t value)
{
    return json_sprintf("0x%" PRIx64, value);
}

/* Text from outside, which may not be valid UTF-8. NULL gives NULL. */
static inline json_t *json_foreign_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return json_string(valid);
}

static inline GBytes *json_bytes(const json_t *json)
{
    char *text = json_dumps(json, JSON_COMPACT);
    return g_bytes_new_take(text, strlen(text));
}

/* A missing member reads as NULL or 0. */
static inline const char *json_text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static inline int64_t json_number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}
