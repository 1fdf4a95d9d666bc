/* A target's registers, through the Tcl port of a running OpenOCD. Only numbers are sent.
 * Threads: one at a time for each Openocd, but openocd_cancel from any. */
#pragma once

#include <gio/gio.h>

#include "recorder/setup/plan.h"

typedef struct Openocd Openocd;

/* Takes HOST[:PORT]. It connects on first use, and again after the connection fails. */
Openocd *openocd_new(const char *address, GError **error);
void openocd_free(Openocd *openocd);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Openocd, openocd_free)

/* From any thread: the present call and all later ones fail at once. */
void openocd_cancel(Openocd *openocd);

bool openocd_read(Openocd *openocd, int target, uint32_t address, uint32_t *value, GError **error);
bool openocd_write(Openocd *openocd, int target, uint32_t address, uint32_t value, GError **error);

/* Makes a step's check once. One that passes leaves no line in OpenOCD's log, so it can be polled.
 */
bool openocd_test(Openocd *openocd, const Step *step, bool *passed, GError **error);
