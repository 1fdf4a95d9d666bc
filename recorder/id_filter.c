#include "recorder/id_filter.h"

#include <inttypes.h>

#include "base/log.h"

enum {
    OTHER_IDS_KEPT = 4,
};

struct IdFilter {
    const Target *described;
    const Target *corrections;
    Destination next;
    GHashTable *kept; /* a buffer's name to a GByteArray of IDs */
    bool dropped[TRACE_ID_COUNT];
    uint64_t dropped_bytes;
};

static bool admit(IdFilter *filter, const char *buffer, uint8_t id)
{
    if (target_find_unit(filter->described, buffer, id) ||
        target_find_unit(filter->corrections, buffer, id))
        return true;
    GByteArray *kept = g_hash_table_lookup(filter->kept, buffer);
    if (!kept) {
        kept = g_byte_array_sized_new(OTHER_IDS_KEPT);
        g_hash_table_insert(filter->kept, g_strdup(buffer), kept);
    }
    if (memchr(kept->data, id, kept->len))
        return true;
    return kept->len < OTHER_IDS_KEPT && g_byte_array_append(kept, &id, 1);
}

static bool append(void *context, const char *buffer, int id, const uint8_t *bytes, size_t size,
                   GError **error)
{
    IdFilter *filter = context;
    if (admit(filter, buffer, id))
        return filter->next.append(filter->next.context, buffer, id, bytes, size, error);
    filter->dropped[id] = true;
    filter->dropped_bytes += size;
    return true;
}

static void arrive(void *context, const Delivery *delivery)
{
    const Destination *next = &((IdFilter *)context)->next;
    if (next->arrive)
        next->arrive(next->context, delivery);
}

static bool keep_source(void *context, const char *buffer, const uint8_t *bytes, size_t size,
                        GError **error)
{
    const Destination *next = &((IdFilter *)context)->next;
    return !next->keep_source || next->keep_source(next->context, buffer, bytes, size, error);
}

static bool add_mark(void *context, const char *buffer, const Mark *mark, GError **error)
{
    const Destination *next = &((IdFilter *)context)->next;
    return next->mark(next->context, buffer, mark, error);
}

IdFilter *id_filter_new(const Target *described, const Target *corrections,
                        Destination *destination)
{
    IdFilter *filter = g_new(IdFilter, 1);
    *filter = (IdFilter){described, corrections, *destination,
                         .kept = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                       (GDestroyNotify)g_byte_array_unref)};
    *destination = (Destination){.context = filter,
                                 .arrive = arrive,
                                 .append = append,
                                 .keep_source = keep_source,
                                 .mark = add_mark};
    return filter;
}

void id_filter_report(const IdFilter *filter, const char *name)
{
    unsigned ids = 0;
    for (unsigned id = 0; id < TRACE_ID_COUNT; id++)
        ids += filter->dropped[id];
    if (ids)
        log_notice("%s: %" PRIu64 " bytes of %u trace IDs that it does not describe are left out, "
                   "as likely stale memory; to keep an ID, name it with --trace",
                   name, filter->dropped_bytes, ids);
}

void id_filter_free(IdFilter *filter)
{
    g_hash_table_unref(filter->kept);
    g_free(filter);
}
