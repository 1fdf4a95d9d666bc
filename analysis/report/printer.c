#include "analysis/report/printer.h"

void printer_init(Printer *printer, const Filter *filter, const Format *format)
{
    *printer =
        (Printer){filter, format, format ? format->open() : NULL, .text = g_string_new(NULL)};
}

void printer_retire(Printer *printer)
{
    if (!printer->text)
        return;
    if (printer->format)
        printer->format->close(g_steal_pointer(&printer->format_state));
    g_string_free(g_steal_pointer(&printer->text), true);
}

void printer_clear(Printer *printer)
{
    printer_retire(printer);
    *printer = (Printer){0};
}

void printer_resume(Printer *printer, const Setup *setup)
{
    const PrinterMemory *memory = &printer->memory;
    printer->setup = setup;
    if (printer->format)
        printer->format->resume(printer->format_state, setup, &memory->filter.context,
                                memory->last_range.range.count ? &memory->last_range : NULL);
}

void printer_enter(Printer *printer, const Setup *setup, const Context *context)
{
    printer->memory.filter.context = *context;
    printer->memory.last_range = (Event){0};
    printer_resume(printer, setup);
    if (printer->format && printer->format->has_headings && setup->unit.protocol)
        format_heading(setup, printer->text);
}

static bool breaks_flow(const Event *event)
{
    return event->type == EVENT_CONTEXT || event->type == EVENT_EXCEPTION ||
           event->type == EVENT_GAP;
}

static bool remember(Printer *printer, const Event *event)
{
    bool passes = filter_passes(printer->filter, &printer->memory.filter, event);
    if (breaks_flow(event))
        printer->memory.last_range = (Event){0};
    if (passes && event->type == EVENT_RANGE && printer->format && printer->format->has_headings)
        printer->memory.last_range = *event;
    return passes;
}

void printer_skip(Printer *printer, const Event *events, size_t count)
{
    for (size_t i = 0; (printer->format || filter_is_selective(printer->filter)) && i < count; i++)
        remember(printer, &events[i]);
}

void printer_add(Printer *printer, const Event *events, size_t count)
{
    if (!printer->format && !filter_is_selective(printer->filter)) {
        tally_add(&printer->tally, events, count);
        return;
    }
    for (const Event *event = events; event < events + count; event++) {
        bool passes = remember(printer, event);
        if (breaks_flow(event))
            printer_resume(printer, printer->setup);
        if (passes)
            tally_add(&printer->tally, event, 1);
        if (passes && printer->format)
            printer->format->add(printer->format_state, event, printer->text);
    }
}

bool printer_memory_equal(const PrinterMemory *a, const PrinterMemory *b)
{
    return memcmp(&a->filter.context, &b->filter.context, offsetof(Context, known) + 1) == 0 &&
           a->last_range.range.start == b->last_range.range.start &&
           a->last_range.range.size == b->last_range.range.size &&
           a->last_range.flags == b->last_range.flags;
}

bool printer_write(Printer *printer, const Output *output, GError **error)
{
    bool written = !printer->text->len ||
                   output->write(output->context, printer->text->str, printer->text->len, error);
    g_string_truncate(printer->text, 0);
    return written;
}
