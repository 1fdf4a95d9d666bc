/* Which packs a capture's notes pin, and the budget that they must keep to.
 * Threads: one at a time for each Store and Shelf. */
#pragma once

#include "storage/notes.h"

#define DEFAULT_PIN_BUDGET UINT64_C(1000000000)

enum {
    /* So a byte reaches a pack at most this long after it arrived. */
    COMMIT_INTERVAL_LIMIT_US = 60 * G_USEC_PER_SEC,
};

typedef struct PackInfo {
    int64_t number;
    uint64_t size;
    int64_t began_us;
    int64_t wall_us;
    int64_t earliest_us; /* of its bytes, some of which may have waited since before it began */
    int64_t latest_us;
    bool sealed;
    bool pinned;
    bool awaited; /* by the archive */
} PackInfo;

/* A capture's packs, oldest first, and what its notes make of them. */
typedef struct Shelf {
    GArray *packs;
    uint64_t size;
    uint64_t pinned_size;
    uint64_t pin_budget;
} Shelf;

bool shelf_load(Store *store, const CaptureInfo *capture, const Notes *notes, Shelf *shelf,
                GError **error);
void shelf_clear(Shelf *shelf);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shelf, shelf_clear)

/* Whether any byte that arrived in that time may still be there. */
bool shelf_holds(const Shelf *shelf, int64_t from_us, int64_t to_us);

/*
 * Gives the note a "pin" on the window, which may reach into the future. Where the budget does not
 * allow it all, it is the part nearest to the note, and "shortened"; or there is none.
 * The pack is the one that holds the note's place, or 0 to go by its time.
 */
void shelf_pin(Shelf *shelf, json_t *note, int64_t pack, int64_t from_us, int64_t to_us);

/* Once the budget is spent, ends the pins that reach into the future. Returns how many. */
unsigned shelf_end_open_pins(const Shelf *shelf, Notes *notes);
