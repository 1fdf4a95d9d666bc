/* Filters, counts and formats the events of one stream.
 * Threads: one at a time for each Printer. */
#pragma once

#include "analysis/filter.h"
#include "analysis/formats/format.h"
#include "analysis/report/tally.h"

typedef struct Output {
    bool (*write)(void *context, const void *bytes, size_t size, GError **error);
    void *context;
} Output;

/* All that earlier events of a span mean for how later ones print, but for the time. */
typedef struct PrinterMemory {
    FilterState filter;
    Event last_range; /* if the flow has run on unbroken since, and the format cares; else zero */
} PrinterMemory;

typedef struct Printer {
    const Filter *filter;
    const Format *format; /* NULL to only count */
    void *format_state;
    const Setup *setup;
    PrinterMemory memory;
    Tally tally;
    GString *text;
} Printer;

void printer_init(Printer *printer, const Filter *filter, const Format *format);
void printer_clear(Printer *printer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Printer, printer_clear)

/* Frees what printing takes, and keeps the tally. */
void printer_retire(Printer *printer);

/* A span begins, or is taken up again after another stream's events. */
void printer_enter(Printer *printer, const Setup *setup, const Context *context);

void printer_add(Printer *printer, const Event *events, size_t count);

/* Only updates the memory, for events that come before those to print. */
void printer_skip(Printer *printer, const Event *events, size_t count);

/* Goes on in mid-span from the present memory. */
void printer_resume(Printer *printer, const Setup *setup);

bool printer_memory_equal(const PrinterMemory *a, const PrinterMemory *b);

/* Writes the text so far, and empties it. */
bool printer_write(Printer *printer, const Output *output, GError **error);
