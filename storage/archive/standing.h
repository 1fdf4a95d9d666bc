/* How far a capture is archived. The sender leaves it in the capture's notes, where retention and
 * anyone else can read it with no ledger and no link.
 * Threads: one at a time for each Store. */
#pragma once

#include "storage/notes.h"

/*
 * It has "send", which is "all", "pinned" or "none"; "packs", the runs of numbers that a manifest
 * lists; their "archived_bytes"; "lost_bytes"; and the "folder" that all this is of.
 */
#define STANDING_KEY "archive"

#define SENDER_LOCK "archive.lock"

/* Whether the store has ever had a sender. If not, its notes need not be read for a standing. */
bool store_has_standings(const Store *store);

/* Whether the policy wants that pack, and it is in none of the runs that are sent. */
bool pack_is_awaited(const char *policy, const json_t *sent, int64_t pack, bool is_pinned);

/* The same, by a standing. */
bool standing_awaits(const json_t *standing, int64_t pack, bool is_pinned);

/* "send", "archived_bytes", "waiting_bytes" and "lost_bytes"; NULL if it is not archived. */
json_t *standing_json(Store *store, const CaptureInfo *capture);

/* Whether a pin's trace has all come between those times, and so its pack should go now. */
bool standing_wants_seal(const Notes *notes, int64_t began_us, int64_t now_us);

/* Runs are [from, to] pairs in order, without their ends. This joins those that touch. */
void run_list_add(json_t *runs, int64_t from, int64_t to);

/* The run that holds all from one number up to another, or NULL. */
const json_t *run_list_find(const json_t *runs, int64_t from, int64_t to);

static inline int64_t run_end(const json_t *run, unsigned which)
{
    return json_integer_value(json_array_get(run, which));
}
