/* A request once it is parsed, and checked against the chip as far as that needs no register.
 * Threads: one at a time for each Settings and Target. */
#pragma once

#include "decode/target/place.h"
#include "recorder/setup/recipe.h"

enum {
    RANGE_LIMIT = 4,
    DWT_COMPARATOR_LIMIT = 4, /* a data trace packet has two bits to name one */
    MATCH_LIMIT = RANGE_LIMIT + 3 + DWT_COMPARATOR_LIMIT,
    DEFAULT_SYNC_PERIOD = 1024,
};

/* In the order that comparators are handed out, since a range needs an aligned pair. */
typedef enum Role {
    ROLE_RANGE,
    ROLE_START,
    ROLE_STOP,
    ROLE_TRIGGER,
    ROLE_WATCH_WRITE,
    ROLE_WATCH_READ,
    ROLE_WATCH_ACCESS,
    ROLE_COUNT,
} Role;

typedef struct Match {
    Role role;
    Place place;
    const char *option;
    const char *text;
} Match;

typedef struct Settings {
    const SetupRequest *request; /* for its flags */
    unsigned width;              /* 0 for SWO, or where there is no port to set up */
    uint32_t swo_divisor;        /* 0 for a parallel port */
    bool has_etm;
    bool has_itm;
    bool framed;
    unsigned first_id;
    uint32_t sync_period; /* 0 unless given */
    unsigned levels;      /* a bit for each exception level to trace; 0 for all */
    uint32_t pc_period;
    Match matches[MATCH_LIMIT];
    unsigned match_count;
} Settings;

bool settings_parse(Settings *settings, const SetupRequest *request, const Recipe *recipe,
                    const Target *target, GError **error);
