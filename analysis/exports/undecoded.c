#include "analysis/exports/undecoded.h"

#include "analysis/walk.h"
#include "base/log.h"
#include "storage/bundle.h"

static bool note_gaps(Trace *trace, const StreamInfo *stream, uint64_t from, uint64_t to,
                      uint64_t *gaps, GError **error)
{
    g_autoptr(GArray) marks = trace_marks(trace, stream, from, to, error);
    for (unsigned i = 0; marks && i < marks->len; i++)
        *gaps += g_array_index(marks, Mark, i).kind == MARK_GAP;
    return marks != NULL;
}

bool export_bytes(Trace *trace, const StreamInfo *stream, uint64_t from, uint64_t to,
                  const Output *output, GError **error)
{
    g_autofree char *names = stream_name(stream);
    uint64_t gaps = 0;
    uint64_t unreadable = 0;
    uint64_t deleted = 0;
    GapReason hole = GAP_DELETED;
    for (uint64_t at = from, end; at < to; at = end) {
        g_auto(Piece) piece = {0};
        if (!trace_read(trace, stream, at, &piece, error))
            return false;
        end = MIN(to, piece.offset + piece.size);
        if (!note_gaps(trace, stream, at, end, &gaps, error) ||
            (piece.bytes &&
             !output->write(output->context,
                            g_bytes_get_region(piece.bytes, 1, at - piece.offset, end - at),
                            end - at, error)))
            return false;
        if (!piece.bytes)
            *(gap_is_hole(piece.why_not) ? &deleted : &unreadable) += end - at;
        if (!piece.bytes && gap_is_hole(piece.why_not))
            hole = piece.why_not;
    }
    if (deleted)
        log_notice(hole == GAP_DELETED ? "%s: retention has deleted %" PRIu64
                                         " bytes between the parts that it kept"
                                       : "%s: %" PRIu64
                                         " bytes between its parts are not in the archive",
                   names, deleted);
    if (gaps)
        log_notice("%s: raw bytes cannot show its %" PRIu64 " gaps; decode places them", names,
                   gaps);
    return !unreadable ||
           error_fail(error,
                      "%s: %" PRIu64 " bytes cannot be read and are left out; run tracekeep verify",
                      names, unreadable);
}

bool export_raw(Trace *trace, const StreamChoice *choice, const Period *period,
                const Output *output, GError **error)
{
    g_autoptr(GPtrArray) streams = choose_streams(trace, choice, error);
    if (!streams)
        return false;
    g_autofree char *names = stream_names(streams);
    if (streams->len > 1)
        return error_usage(error, "%s: it has several streams; choose --id or --buffer from %s",
                           trace->name, names);
    uint64_t from;
    uint64_t to;
    period_offsets(period, streams->pdata[0], &from, &to);
    return export_bytes(trace, streams->pdata[0], from, to, output, error);
}

bool export_extent(Trace *trace, const StreamInfo *stream, const Period *period, Extent *extent,
                   GError **error)
{
    period_offsets(period, stream, &extent->from, &extent->to);
    extent->setup = trace_setup(trace, stream, extent->from, error);
    return extent->setup &&
           (extent->from == extent->to || !extent->setup->unit.protocol ||
            walk_find_start(trace, extent->setup, extent->from, &extent->from, error));
}

bool export_bundle(const Timeline *timeline, const Period *period, const Output *output,
                   GError **error)
{
    json_auto_t *from = json_array();
    json_auto_t *to = json_array();
    for (unsigned i = 0; i < timeline->trace->streams->len; i++) {
        const StreamInfo *stream = timeline->trace->streams->pdata[i];
        Extent extent;
        if (!export_extent(timeline->trace, stream, period, &extent, error))
            return false;
        places_set(from, stream, extent.from);
        places_set(to, stream, extent.to);
    }
    BundleRange range = {from, to, period->from.places ? period->from.moment.elapsed_us : INT64_MIN,
                         period->to.places ? period->to.moment.elapsed_us : INT64_MAX};
    return bundle_export(timeline->store, timeline->capture, &range, output->write, output->context,
                         error);
}
