#include "storage/retention.h"

#include <unistd.h>

#include "base/log.h"
#include "storage/archive/standing.h"
#include "storage/index.h"
#include "storage/pins.h"
#include "storage/store_private.h"
#include "storage/summaries.h"

bool limits_allow_deleting(const Limits *limits)
{
    return limits->size || limits->age_us || limits->free_space;
}

bool retention_announce(Store *store, const CaptureInfo *capture, const Limits *limits,
                        GError **error)
{
    uint64_t budget = limits->pinned_size ? limits->pinned_size : limits->size;
    g_autoptr(Notes) notes = notes_edit(store, capture, error);
    if (!notes)
        return false;
    notes_set(notes, "pin_budget", budget ? json_integer((json_int_t)budget) : NULL);
    notes_set(notes, "expendable", limits_allow_deleting(limits) ? json_true() : NULL);
    return notes_save(notes, error);
}

/* The bytes go before the rows, since changing the index takes room that there may not be. */
static bool drop_pack(Store *store, const CaptureInfo *capture, int64_t number, bool *freed,
                      GError **error)
{
    g_autofree char *path = store_pack_path(store, capture->uuid, number);
    g_autofree char *doomed = store_deleted_pack_path(store, capture->uuid, number);
    if (access(path, F_OK) == 0 && !disk_rename(path, doomed, error))
        return false;
    g_autoptr(DiskFile) file = disk_open(doomed, DISK_CREATE, error);
    *freed = file != NULL;
    return file && index_drop_pack(store->sql, capture->key, number, error) &&
           disk_remove(doomed, error);
}

bool retention_tidy(Store *store, const CaptureInfo *capture, GError **error)
{
    g_autoptr(GArray) numbers = store_list_packs(store, capture->uuid, DELETED_SUFFIX, error);
    bool freed;
    for (unsigned i = 0; numbers && i < numbers->len; i++)
        if (!drop_pack(store, capture, g_array_index(numbers, int64_t, i), &freed, error))
            return false;
    return numbers != NULL;
}

/* Firmware that was attached to nothing but deleted trace need not be kept, unless that is
 * archived. */
static void forget_firmware(Notes *notes, const Shelf *shelf)
{
    json_auto_t *list = notes_setting(notes, STANDING_KEY) ? NULL : notes_list(notes);
    size_t index;
    json_t *note;
    json_array_foreach (list, index, note)
        if (note_is(note, "firmware") && json_object_get(note, "to") &&
            !shelf_holds(shelf, note_moment(note).elapsed_us, json_number_at(note, "to_us")))
            notes_remove(notes, json_number_at(note, "id"));
}

bool retention_trim(Store *store, const CaptureInfo *capture, uint64_t size, int64_t oldest_us,
                    uint64_t *freed, GError **error)
{
    g_autoptr(Notes) notes = notes_edit(store, capture, error);
    g_auto(Shelf) shelf = {0};
    if (!notes || !shelf_load(store, capture, notes, &shelf, error))
        return false;
    uint64_t unpinned = shelf.size - shelf.pinned_size;
    for (int awaited = false; awaited <= true; awaited++) {
        for (unsigned i = 0; i + 1 < shelf.packs->len; i++) {
            const PackInfo *pack = &g_array_index(shelf.packs, PackInfo, i);
            if (pack->pinned || pack->awaited != awaited)
                continue;
            if (unpinned <= size && pack->latest_us >= oldest_us)
                break;
            bool is_gone;
            if (!drop_pack(store, capture, pack->number, &is_gone, error))
                return false;
            unpinned -= pack->size;
            *freed += pack->size;
        }
    }
    if (shelf_end_open_pins(&shelf, notes))
        log_notice("capture '%s': pinned trace has filled its budget, so a pin ends early; unpin "
                   "some, or raise pinned-size",
                   capture->name);
    forget_firmware(notes, &shelf);
    return notes_save(notes, error);
}

static bool goes_before(const PackInfo *pack, const PackInfo *other)
{
    return pack->awaited != other->awaited ? other->awaited : pack->wall_us < other->wall_us;
}

static const PackInfo *first_to_go(Store *store, const CaptureInfo *capture, const Shelf *shelf)
{
    const PackInfo *first = NULL;
    for (unsigned i = 0; i + 1 < shelf->packs->len && (!first || first->awaited); i++) {
        const PackInfo *pack = &g_array_index(shelf->packs, PackInfo, i);
        if (!pack->pinned && (!first || !pack->awaited) &&
            !store_pack_is_deleted(store, capture, pack->number))
            first = pack;
    }
    return first;
}

/* They can be made again, and trace cannot. */
static uint64_t delete_summaries(Store *store, const GPtrArray *captures)
{
    for (unsigned i = 0; captures && i < captures->len; i++) {
        uint64_t size = summaries_size(store, captures->pdata[i]);
        if (size && summaries_delete(store, captures->pdata[i], NULL))
            return size;
    }
    return 0;
}

uint64_t retention_make_room(Store *store, const CaptureInfo *own, const Limits *own_limits)
{
    g_autoptr(GPtrArray) captures = store_captures(store, NULL);
    g_autoptr(Notes) held = NULL;
    const CaptureInfo *chosen = NULL;
    PackInfo oldest = {0};
    for (unsigned i = 0; captures && i < captures->len; i++) {
        const CaptureInfo *capture = captures->pdata[i];
        g_autoptr(Notes) notes = capture->recording ? notes_edit(store, capture, NULL) : NULL;
        g_auto(Shelf) shelf = {0};
        if (!notes ||
            !(capture->key == own->key ? limits_allow_deleting(own_limits)
                                       : notes_setting(notes, "expendable") != NULL) ||
            !shelf_load(store, capture, notes, &shelf, NULL))
            continue;
        const PackInfo *pack = first_to_go(store, capture, &shelf);
        if (pack && (!chosen || goes_before(pack, &oldest))) {
            chosen = capture;
            oldest = *pack;
            g_clear_pointer(&held, notes_free);
            held = g_steal_pointer(&notes);
        }
    }
    bool freed = false;
    if (chosen)
        drop_pack(store, chosen, oldest.number, &freed, NULL);
    return freed ? oldest.size : delete_summaries(store, captures);
}

bool store_delete_capture(Store *store, const CaptureInfo *capture, GError **error)
{
    if (!capture_check_idle(capture, error))
        return false;

    /* Under another name, what a crash leaves is no capture that reindex would bring back. */
    g_autofree char *directory = store_capture_directory(store, capture->uuid);
    g_autofree char *doomed = g_strconcat(directory, DELETED_SUFFIX, NULL);
    bool is_begun = access(doomed, F_OK) == 0;
    g_autoptr(DiskFile) lock = is_begun ? NULL : store_lock_capture(store, capture, error);
    g_auto(GStrv) names = is_begun || (lock && disk_rename(directory, doomed, error))
                              ? disk_list(doomed, error)
                              : NULL;
    for (char **name = names; names && *name; name++) {
        g_autofree char *path = g_build_filename(doomed, *name, NULL);
        if (!disk_remove(path, error))
            return false;
    }
    return names && index_drop_capture(store->sql, capture->key, error) &&
           disk_remove(doomed, error) && store_collect_images(store, error);
}
