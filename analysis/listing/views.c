#include "analysis/listing/views.h"

#include "analysis/coverage/measure.h"
#include "analysis/formats/event_json.h"
#include "analysis/formats/event_text.h"
#include "analysis/listing/listing.h"
#include "analysis/listing/page.h"

enum {
    CHARACTERS_PER_ROW = 40,
    ROW_LIMIT = 50000, /* only an image with no branches makes one packet so long */
};

static json_t *page_json(const Page *page, const StreamInfo *stream, json_t *rows)
{
    return json_pack("{s:I, s:I, s:I, s:I, s:o}", "from", (json_int_t)page->from, "next",
                     (json_int_t)page->next, "begin", (json_int_t)stream->begin, "end",
                     (json_int_t)stream->end, "rows", rows);
}

static json_t *new_row(json_t *rows, const char *type, uint64_t offset, const char *text)
{
    json_t *row = json_pack("{s:s, s:I, s:o}", "type", type, "offset", (json_int_t)offset, "text",
                            json_foreign_text(text));
    json_array_append_new(rows, row);
    return row;
}

static json_t *new_event_row(json_t *rows, const Event *event)
{
    g_autofree char *text = event_text(event);
    return new_row(rows, event_type_name(event->type), event->offset, text);
}

static unsigned weigh_listing(const Event *event, const void *context G_GNUC_UNUSED)
{
    return event->type == EVENT_RANGE ? event->range.count : 1;
}

/* As coverage spells the file, which tells apart those of one name in different builds. */
static json_t *path_json(GHashTable *paths, const PageEntry *entry, const ListedInstruction *listed)
{
    json_t *path = g_hash_table_lookup(paths, listed->place.file);
    CodeRegion region;
    if (!path && listed->place.file &&
        code_map_region(entry->setup->code, &entry->context, listed->address, &region)) {
        Origin origin = symbols_origin(region.image->symbols, listed->address - region.shift);
        g_autofree char *text = source_file_path(origin.directory, listed->place.file);
        g_hash_table_insert(paths, (char *)listed->place.file, path = json_string(text));
    }
    return path;
}

static void drop_json(void *json)
{
    json_decref(json);
}

static json_t *context_json(const Context *context)
{
    json_t *json =
        context->known ? event_json(&(Event){.type = EVENT_CONTEXT, .context = *context}) : NULL;
    json_object_del(json, "type");
    return json;
}

static void add_instructions(json_t *rows, Listing *listing, GHashTable *paths,
                             const PageEntry *entry)
{
    const Event *event = &entry->event;
    const Range *range = &event->range;
    uint64_t address = range->start;
    json_auto_t *context = context_json(&entry->context);
    for (unsigned i = 1; i <= range->count; i++) {
        const ListedInstruction *listed = listing_instruction(listing, address, range->isa);
        json_t *row = new_row(rows, "instruction", event->offset, listed->disassembly.text);
        json_object_update_new(row, json_pack("{s:i, s:o, s:O*, s:O*}", "index",
                                              entry->instruction + i - 1, "address",
                                              json_hex(address), "context", context, "path",
                                              path_json(paths, entry, listed)));
        json_object_update_new(row, place_json(listed->place));
        if (i == range->count && range->branch != BRANCH_NONE)
            json_object_set_new(row, "taken", json_boolean(event->flags & EVENT_TAKEN));
        if (i == range->count && event->flags & EVENT_TIMED)
            json_object_set_new(row, "cycles", json_integer(event->cycles));
        if (event->flags & EVENT_UNCOMMITTED)
            json_object_set_new(row, "uncommitted", json_true());
        address += listed->size;
    }
}

static void add_event(json_t *rows, const PageEntry *entry)
{
    const Event *event = &entry->event;
    json_t *row = new_event_row(rows, event);
    json_object_set_new(row, "index", json_integer(entry->instruction));
    if (event->type == EVENT_GAP)
        json_object_set_new(row, "reason", json_string(gap_reason_name(event->gap.reason)));
    if (event->type == EVENT_DATA && event->data.known & DATA_PC)
        json_object_set_new(row, "pc", json_hex(event->data.pc));
}

/* A hole's gap lies at its start, so a page from within it would not tell of it. */
static const char *why_missing(Trace *trace, const ViewRequest *request)
{
    g_auto(Piece) piece = {0};
    if (request->backwards || request->offset >= request->stream->end)
        return NULL;
    if (request->offset < request->stream->begin)
        return gap_reason_name(GAP_DELETED);
    return trace_read(trace, request->stream, request->offset, &piece, NULL) && !piece.bytes
               ? gap_reason_name(piece.why_not)
               : NULL;
}

json_t *view_listing(Trace *trace, const ViewRequest *request, GError **error)
{
    g_auto(Page) page = {0};
    if (!page_read(trace,
                   &(PageRequest){request->stream, request->offset, request->backwards,
                                  request->rows, weigh_listing, .filter = request->filter},
                   &page, error))
        return NULL;
    g_autoptr(Listing) listing = listing_new();
    g_autoptr(GHashTable) paths = g_hash_table_new_full(NULL, NULL, NULL, drop_json);
    json_t *rows = json_array();
    for (unsigned i = 0; i < page.entries->len; i++) {
        const PageEntry *entry = &g_array_index(page.entries, PageEntry, i);
        if (json_array_size(rows) > ROW_LIMIT) {
            new_row(rows, "warning", entry->event.offset,
                    "the rest of this packet is too long to list");
            break;
        }
        listing_enter(listing, entry->setup, &entry->context);
        if (entry->event.type == EVENT_RANGE)
            add_instructions(rows, listing, paths, entry);
        else
            add_event(rows, entry);
    }
    json_t *answer = page_json(&page, request->stream, rows);
    json_object_set_new(answer, "missing", json_string(why_missing(trace, request)));
    return answer;
}

static unsigned weigh_console(const Event *event, const void *context)
{
    const ViewRequest *request = context;
    if (event->type == EVENT_GAP)
        return CHARACTERS_PER_ROW;
    return event->type == EVENT_STIMULUS && event->stimulus.port == request->port
               ? event->stimulus.size
               : 0;
}

static void end_text(json_t *rows, GString *text, uint64_t offset)
{
    if (text->len)
        new_row(rows, "text", offset, text->str);
    g_string_truncate(text, 0);
}

json_t *view_console(Trace *trace, const ViewRequest *request, GError **error)
{
    g_auto(Page) page = {0};
    if (!page_read(trace,
                   &(PageRequest){request->stream, request->offset, request->backwards,
                                  request->rows * CHARACTERS_PER_ROW, weigh_console,
                                  .context = request},
                   &page, error))
        return NULL;
    json_t *rows = json_array();
    g_autoptr(GString) text = g_string_new(NULL);
    uint64_t text_offset = 0;
    for (unsigned i = 0; i < page.entries->len; i++) {
        const Event *event = &g_array_index(page.entries, PageEntry, i).event;
        if (event->type == EVENT_GAP) {
            end_text(rows, text, text_offset);
            new_event_row(rows, event);
            continue;
        }
        for (unsigned byte = 0; byte < event->stimulus.size; byte++) {
            char character = (char)(event->stimulus.value >> 8 * byte);
            if (!text->len)
                text_offset = event->offset;
            if (character && character != '\r') /* zeros pad a word-sized write */
                g_string_append_c(text, character);
            if (character == '\n')
                end_text(rows, text, text_offset);
        }
    }
    end_text(rows, text, text_offset);
    return page_json(&page, request->stream, rows);
}
