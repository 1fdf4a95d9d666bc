/* The steps for each kind of component.
 * Threads: one at a time for each SetupPlan. */
#pragma once

#include "recorder/setup/settings.h"

/* One core's share of a set-up. */
typedef struct CoreSetup {
    SetupPlan *plan;
    const Settings *settings;
    const ChipCore *core;
    unsigned itm_id;
    unsigned etm_id;
    bool uses_dwt; /* a Cortex-M's ETM has no address comparators, and takes the DWT's matches */
    bool is_armv8_m;
    bool cross_trigger;

    unsigned slots[MATCH_LIMIT]; /* each match's first comparator */
    unsigned slot_count;
    unsigned etm_slot_count;       /* those that the ETM listens to come first */
    uint32_t selected[ROLE_COUNT]; /* a bit for each comparator; for an ETM's ranges, each pair */
} CoreSetup;

/* Every unit is stopped, then every unit is configured and read back, and then all are started. */
typedef struct UnitDriver {
    void (*stop)(const CoreSetup *setup);
    bool (*configure)(const CoreSetup *setup, GError **error);
    void (*start)(const CoreSetup *setup);
} UnitDriver;

extern const UnitDriver itm_driver;
extern const UnitDriver etmv3_driver;
extern const UnitDriver etmv4_driver; /* and ETE */

void dwt_power_up(const CoreSetup *setup);
bool dwt_configure(const CoreSetup *setup, GError **error);

void port_connect(SetupPlan *plan, const Settings *settings, const Recipe *recipe);
void port_configure(SetupPlan *plan, const Settings *settings, const Recipe *recipe);
void cti_configure(const CoreSetup *setup);

static inline Component etm_component(const CoreSetup *setup)
{
    return (Component){setup->plan, "ETM", setup->core->target, setup->core->etm};
}

/* The bits of an ETM's start/stop registers: the comparators that start, then those that stop. */
static inline uint32_t start_stop_selection(const CoreSetup *setup)
{
    return setup->selected[ROLE_START] | setup->selected[ROLE_STOP] << 16;
}

/* Both generations of ETM have these options, at bits of their own. */
typedef struct OptionBits {
    uint32_t cycle_accurate;
    uint32_t timestamps;
    uint32_t context_ids;
    uint32_t branch_broadcast;
    uint32_t data_trace;
} OptionBits;

/* Writes those that are asked for, with other bits, and reads each back to see that it is there. */
void etm_set_options(const CoreSetup *setup, uint32_t offset, const OptionBits *bits,
                     uint32_t other_mask, uint32_t other_value);

#define NOT_IDLE \
    "it never goes idle; check that the trace clock runs, or power the target off and on"
#define NOT_STARTED "it does not start; check that the trace clock runs, and that the core is awake"
#define NOT_WRITABLE "it ignores writes; check that no software on the target owns or locks it"
#define NOT_POWERED "it has no power; wake the core, and keep it out of deep sleep"
#define NO_STALL "it cannot stall the core, so it may overflow; leave out --stall"
#define FIXED_SYNC "its sync period is fixed, or cannot be that long; leave out --sync-period"
#define FEW_COMPARATORS                                                                     \
    "it has too few address comparators; give fewer of --range, --start-at, --stop-at and " \
    "--trigger"
#define NO_CROSS_TRIGGER "it has no signals to and from a CTI; leave out the CTI's address"
