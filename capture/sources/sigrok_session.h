/* What the live sigrok source and the .sr reader share: the library, and running a session.
 * Threads: any, but sigrok_run and sigrok_deliver on the reader thread. */
#pragma once

#include "capture/source_driver.h"
#include "capture/sources/sigrok_library.h"

/* Loads the library. Its drivers are global, so the process has one context, and it lasts. */
struct sr_context *sigrok_context(GError **error);

/*
 * Brackets the calls that use the library's global lists. Its known leaks there are hidden from
 * LeakSanitizer, which cannot match them by name: GLib's frames end its stack traces.
 */
void sigrok_lock(void);
void sigrok_unlock(void);

/* The first error that the library logged in this thread since sigrok_lock, or else the code's. */
const char *sigrok_cause(int code);

/* The device's enabled logic channels and its sample rate. */
LogicFormat *sigrok_format(const struct sr_dev_inst *device, unsigned unit_size);

/* Returns false to end the session. */
typedef bool (*SigrokHandler)(void *context, const struct sr_datafeed_logic *samples);

/* Runs until the session ends or the link is stopped. Returns libsigrok's code. */
int sigrok_run(struct sr_session *session, Link *link, SigrokHandler handler, void *context);

/* Writes samples to the ring, in pieces that fit it and hold whole samples. */
void sigrok_deliver(Link *link, const struct sr_datafeed_logic *samples);
