/* How a capture's port was read, kept with its notes so that the user can see it later.
 * Threads: one at a time for each Store and Intake. */
#pragma once

#include "recorder/intake.h"

/* "framing" and, with pins, "wiring" as options. What is not known yet is left out. */
json_t *port_note_of(const Intake *intake);

/* It is only for show, so a failure is no error. The note may be NULL. */
void port_note_save(Store *store, const CaptureInfo *capture, json_t *note);

/* An empty object if there is none. */
json_t *port_note_load(Store *store, const CaptureInfo *capture);
