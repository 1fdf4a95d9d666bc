/* A packet a line, with its bytes, for debugging a port. Of the events it shows only losses. */
#include <inttypes.h>

#include "analysis/formats/event_text.h"
#include "analysis/formats/format.h"

enum {
    BYTES_COLUMN_WIDTH = 12 * 3,
};

typedef struct Packets {
    const Setup *setup;
    uint64_t expected; /* where the next packet should start; UINT64_MAX if not known */
} Packets;

static void *packets_open(void)
{
    return g_new0(Packets, 1);
}

static void packets_resume(void *state, const Setup *setup, const Context *context G_GNUC_UNUSED,
                           const Event *last G_GNUC_UNUSED)
{
    Packets *packets = state;
    if (packets->setup != setup)
        *packets = (Packets){setup, UINT64_MAX};
}

static void packets_add(void *state G_GNUC_UNUSED, const Event *event, GString *out)
{
    if (event->type != EVENT_GAP || event->gap.reason == GAP_UNKNOWN_MEMORY ||
        event->gap.reason == GAP_PATH_UNKNOWN)
        return;
    g_autofree char *text = event_text(event);
    g_string_append_printf(out, "%10" PRIu64 "  -- %s\n", event->offset, text);
}

static void packets_add_packet(void *state, const ListedPacket *packet, GString *out)
{
    Packets *packets = state;
    if (packet->offset > packets->expected)
        g_string_append_printf(out, "%10" PRIu64 "  -- %" PRIu64 " bytes skipped, up to a sync\n",
                               packets->expected, packet->offset - packets->expected);
    packets->expected = packet->offset + packet->size;
    g_string_append_printf(out, "%10" PRIu64 " ", packet->offset);
    for (size_t i = 0; i < packet->size; i++)
        g_string_append_printf(out, " %02x", packet->bytes[i]);
    g_string_append_printf(out, "%*s  %s\n", MAX(BYTES_COLUMN_WIDTH - 3 * (int)packet->size, 0), "",
                           packet->text);
}

const Format packets_format = {
    packets_open, g_free, packets_resume, packets_add, packets_add_packet, .has_headings = true};
