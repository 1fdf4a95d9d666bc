/* A capture's later name is kept with its notes, since the heads of its packs never change. */
#include "storage/notes.h"
#include "storage/store_private.h"

#define NAME_KEY "name"

enum {
    NAME_LENGTH_LIMIT = 200,
};

bool capture_name_check(const char *name, GError **error)
{
    bool valid = *name && strlen(name) <= NAME_LENGTH_LIMIT && g_utf8_validate(name, -1, NULL) &&
                 !g_str_equal(name, ".") && !g_str_equal(name, ".."); /* no URL can hold these */
    for (const char *at = name; valid && *at; at = g_utf8_next_char(at))
        valid = !g_unichar_iscntrl(g_utf8_get_char(at));
    return valid || error_usage(error,
                                "capture name: not usable; give 1 to %d bytes of printable UTF-8 "
                                "text, other than . and ..",
                                NAME_LENGTH_LIMIT);
}

static bool set_name(Store *store, const CaptureInfo *capture, const char *name, GError **error)
{
    bool is_free =
        sql_run(store->sql, "UPDATE OR IGNORE capture SET name = ? WHERE id = ? RETURNING 1",
                SQL_TEXT(name), SQL_INT(capture->key));
    return sql_check(store->sql, error) &&
           (is_free ||
            error_as(error, ERROR_BUSY, "capture '%s': it exists; choose another name", name));
}

bool store_rename_capture(Store *store, const CaptureInfo *capture, const char *name,
                          GError **error)
{
    if (!capture_name_check(name, error) || !capture_check_idle(capture, error))
        return false;
    g_autoptr(DiskFile) lock = store_lock_capture(store, capture, error);
    g_autoptr(Notes) notes = lock ? notes_edit(store, capture, error) : NULL;
    if (!notes || !set_name(store, capture, name, error))
        return false;
    notes_set(notes, NAME_KEY, json_string(name));
    if (notes_save(notes, error))
        return true;
    set_name(store, capture, capture->name, NULL);
    return false;
}

char *store_later_name(Store *store, const char *uuid)
{
    CaptureInfo capture = {.uuid = (char *)uuid};
    g_autoptr(Notes) notes = notes_read(store, &capture, NULL);
    return notes ? g_strdup(json_string_value(notes_setting(notes, NAME_KEY))) : NULL;
}
