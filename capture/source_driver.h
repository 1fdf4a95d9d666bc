/* What a kind of source implements. A new driver is also listed in source.c.
 * Threads: run and the link's functions on the reader thread; the other operations on any. */
#pragma once

#include <gio/gio.h>

#include "capture/ring.h"
#include "capture/source.h"

/* One connection, as its driver sees it. */
typedef struct Link {
    Ring *ring;         /* for ring_reserve and ring_commit, or ring_write */
    GCancellable *stop; /* the driver returns soon after this is cancelled */
    bool connected;
    uint64_t offset; /* this and the next are link_write's */
    bool overrun;
} Link;

/* Call once, when the source is open and set up, before any bytes. */
void link_connected(Link *link, Framing framing);

/* In its place, for pin samples. The format must last until the driver's settings are freed. */
void link_connected_to_pins(Link *link, const LogicFormat *logic);

/* The device lost trace here. lost_bytes is 0 when unknown. */
void link_gap(Link *link, GapReason reason, uint64_t lost_bytes);

/* After a host overrun, resumes at a multiple of 16 bytes, so that no word or frame shifts. */
void link_write(Link *link, const uint8_t *bytes, size_t size);

/* Whether the descriptor became readable before the time or a stop. A negative one never does. */
bool link_wait(Link *link, int descriptor, int milliseconds);

/* Waits idly. Returns false, at once, when the reader is stopped. */
bool link_sleep(Link *link, int milliseconds);

/* Reads until the end of the file or a stop. Returns the count, or -1 and sets errno. */
int64_t link_read_descriptor(Link *link, int descriptor);

typedef struct SourceDriver {
    const char *scheme; /* the spec up to its first colon or comma */
    const char *form;   /* for messages */
    bool live;

    /* rest is the spec after the scheme, separator included. Returns the driver's settings. */
    void *(*parse)(const char *rest, GError **error);
    void (*free)(void *settings);

    /* Makes one connection, delivers its bytes, and closes it. True for an end or a stop. */
    bool (*run)(void *settings, Link *link, GError **error);

    /* Optional: calls attached_add for each device that is plugged in. */
    void (*list)(GPtrArray *all);

    /* Optional, and only for devices that do nothing but trace: see source_list_adoptable. */
    void (*list_adoptable)(GStrvBuilder *specs);
} SourceDriver;

/* Returns the new entry, for the driver to add what else it knows. The spec is a printf format. */
Attached *attached_add(GPtrArray *all, const char *model, const char *spec, ...)
    G_GNUC_PRINTF(3, 4);

struct Source {
    const SourceDriver *driver;
    void *settings;
};

Source *source_from_driver(const SourceDriver *driver, void *settings);

extern const SourceDriver bulk_driver;
extern const SourceDriver ftdi_driver;
extern const SourceDriver serial_driver;
extern const SourceDriver file_driver;
extern const SourceDriver sigrok_driver;
extern const SourceDriver tcp_driver;
extern const SourceDriver orbtrace_driver;
