/* Takes one buffer or port from pins to frames to bytes per ID, and into a destination: a store's
 * writer, or a spool.
 * Threads: one at a time for each Intake; the recording's or the importer's. */
#pragma once

#include "capture/deframer.h"
#include "capture/pins/pins.h"
#include "capture/reader.h"
#include "decode/target/target.h"
#include "recorder/tap.h"
#include "storage/writer.h"

/* The calls of storage/writer.h. A destination that has no use for one leaves it NULL. */
typedef struct Destination {
    void *context;
    void (*arrive)(void *context, const Delivery *delivery);
    bool (*append)(void *context, const char *buffer, int id, const uint8_t *bytes, size_t size,
                   GError **error);
    bool (*keep_source)(void *context, const char *buffer, const uint8_t *bytes, size_t size,
                        GError **error);
    bool (*mark)(void *context, const char *buffer, const Mark *mark, GError **error);
} Destination;

Destination writer_destination(Writer *writer);

typedef struct IntakeOptions {
    const char *name; /* for notices */
    const char *buffer;
    Framing framing;
    bool starts_aligned;
    const Target *target; /* its protocols help to find the framing */
    WiringOptions wiring;
    const LogicFormat *logic; /* if the source gives pin samples */
    bool quiet;               /* no notices of what is detected */
} IntakeOptions;

typedef struct Intake Intake;

/* What the options point to must outlive the intake. */
Intake *intake_new(const IntakeOptions *options, const Destination *destination, GError **error);
void intake_free(Intake *intake);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Intake, intake_free)

void intake_set_tap(Intake *intake, Tap tap);

/* Takes DELIVERY_DATA and DELIVERY_GAP. */
bool intake_deliver(Intake *intake, const Delivery *delivery, GError **error);

/* A live source is slow, so this stops waiting for more evidence. The source's bytes are kept. */
bool intake_hurry(Intake *intake, GError **error);

bool intake_finish(Intake *intake, GError **error);

/* FRAMING_AUTO until it is known. */
Framing intake_framing(const Intake *intake);

/* As wiring_text() gives it, or NULL until it is known, and with no pins. */
char *intake_wiring_text(const Intake *intake);
