#include "analysis/report/report.h"

#include "analysis/report/merge.h"
#include "analysis/report/split.h"
#include "base/log.h"

enum {
    WRITE_SIZE = 1 << 16,
    SUMMARY_JOB_SIZE = 1 << 19,
};

/* Prints a segment on this thread. */
typedef struct Direct {
    Printer *printer;
    const Output *output;
    GError **error;
} Direct;

static void direct_enter(void *context, const Setup *setup, const Context *start)
{
    printer_enter(((Direct *)context)->printer, setup, start);
}

static bool direct_write(Direct *direct)
{
    return direct->printer->text->len < WRITE_SIZE ||
           printer_write(direct->printer, direct->output, direct->error);
}

static bool direct_events(void *context, const Event *events, size_t count)
{
    printer_add(((Direct *)context)->printer, events, count);
    return direct_write(context);
}

static bool direct_packet(void *context, const ListedPacket *packet)
{
    Printer *printer = ((Direct *)context)->printer;
    printer->format->add_packet(printer->format_state, packet, printer->text);
    return direct_write(context);
}

static bool print_span(Trace *trace, Lane *lane, const Setup *setup, unsigned threads,
                       const Output *output, GError **error)
{
    Printer *printer = &lane->printer;
    const Format *format = printer->format;
    uint64_t from = MAX(lane->filter.from, setup->begin);
    uint64_t to = MIN(lane->filter.to, setup->end);
    SplitOptions split = {threads, format ? format->job_size : SUMMARY_JOB_SIZE, output};
    SplitOutcome outcome = {0};
    bool printed;

    /* Time runs on across syncs, and so does all of a protocol that has no need of them. */
    if (threads > 1 && split.job_size && to - from > split.job_size && setup->unit.protocol &&
        setup->unit.protocol->no_sync_advice && !filter_needs_time(&lane->filter)) {
        printer_enter(printer, setup, &(Context){0});
        printed = printer_write(printer, output, error) &&
                  split_decode(trace, setup, printer, &split, &outcome, error);
    } else {
        SegmentSink sink = {direct_enter, direct_events, &(Direct){printer, output, error},
                            format && format->add_packet ? direct_packet : NULL};
        printed = segment_decode(trace, lane->stream, from, to, &sink, &outcome.segment, error) &&
                  !outcome.segment.stopped && printer_write(printer, output, error);
    }
    lane->outcome.found_packet |= outcome.segment.found_packet;
    lane->outcome.bytes_read += outcome.segment.bytes_read;
    return printed;
}

static bool print_lane(Trace *trace, Lane *lane, unsigned threads, const Output *output,
                       GError **error)
{
    const StreamInfo *stream = lane->stream;
    for (uint64_t at = MAX(lane->filter.from, stream->begin);
         at < MIN(lane->filter.to, stream->end);) {
        const Setup *setup = trace_setup(trace, stream, at, error);
        if (!setup || !print_span(trace, lane, setup, threads, output, error))
            return false;
        at = setup->end;
    }
    printer_retire(&lane->printer);
    return true;
}

static void clear_lane(void *lane)
{
    printer_clear(&((Lane *)lane)->printer);
}

static bool open_lane(Trace *trace, const StreamInfo *stream, const ReportOptions *options,
                      Lane *lane, GError **error)
{
    const Setup *setup = trace_setup(trace, stream, options->filter.from, error);
    if (!setup || !filter_resolve(&options->filter, trace, stream, &lane->filter, error))
        return false;
    lane->stream = stream;
    printer_init(&lane->printer, &lane->filter, options->format);
    g_autofree char *name = stream_name(stream);
    if (setup->guessed && setup->unit.protocol)
        log_notice("%s: detected --trace %d=%s", name, stream->id, setup->unit.protocol->name);
    if (setup->unit.protocol && setup->core_guessed &&
        !g_str_equal(setup->unit.protocol->name, "itm"))
        log_notice("%s: detected --core %s", name, setup_core(setup)->name);
    return true;
}

static json_t *lane_summary(const Lane *lane)
{
    const StreamInfo *stream = lane->stream;
    json_t *json = json_pack("{s:i, s:s*, s:s, s:I}", "id", stream->id, "buffer",
                             *stream->buffer ? stream->buffer : NULL, "protocol",
                             lane->printer.setup->unit.protocol->name, "bytes",
                             (json_int_t)(stream->end - stream->begin));
    json_object_update_new(json, tally_json(&lane->printer.tally));
    return json;
}

static bool write_summary(const Lane *lanes, unsigned count, const Output *output, GError **error)
{
    Tally total = {0};
    json_t *streams = json_array();
    for (const Lane *lane = lanes; lane < lanes + count; lane++) {
        tally_merge(&total, &lane->printer.tally);
        if (lane->printer.setup && lane->printer.setup->unit.protocol)
            json_array_append_new(streams, lane_summary(lane));
    }
    json_auto_t *json = tally_json(&total);
    json_object_set_new(json, "streams", streams);
    g_autofree char *text = json_dumps(json, 0);
    return output->write(output->context, text, strlen(text), error) &&
           output->write(output->context, "\n", 1, error);
}

/* With nothing decoded, the last diagnosis is the error, so that one cause gets one line. */
static bool conclude(const Trace *trace, const GPtrArray *streams, const Lane *lanes,
                     const ReportOptions *options, GError **error)
{
    g_autoptr(GPtrArray) diagnoses = g_ptr_array_new_with_free_func(g_free);
    bool found_packet = false;
    bool found_bytes = false;
    for (const Lane *lane = lanes; lane < lanes + streams->len; lane++) {
        const Printer *printer = &lane->printer;
        found_packet |= lane->outcome.found_packet;
        found_bytes |= printer->setup != NULL;
        if (printer->setup && !(options->format == &packets_format && lane->outcome.found_packet))
            tally_diagnose(&printer->tally, printer->setup, &lane->outcome, diagnoses);
        g_autofree char *name = stream_name(lane->stream);
        if ((options->merge || filter_needs_time(&lane->filter)) && lane->outcome.found_packet &&
            !printer->memory.filter.time && options->format)
            log_notice("%s: it has no timestamps, so all of it counts as time 0", name);
    }
    g_autofree char *last = !found_packet && diagnoses->len
                                ? g_ptr_array_steal_index(diagnoses, diagnoses->len - 1)
                                : NULL;
    for (unsigned i = 0; i < diagnoses->len; i++)
        log_notice("%s", (const char *)diagnoses->pdata[i]);
    if (last)
        return error_fail(error, "%s: %s", trace->name, last);
    if (!found_bytes)
        return error_fail(error, "%s: no trace lies in that range; widen it", trace->name);
    g_autofree char *names = stream_names(streams);
    return found_packet ||
           error_fail(error, "%s: no valid packet in %s; check --trace and --framing", trace->name,
                      names);
}

bool report_decode(Trace *trace, const ReportOptions *options, const Output *output, GError **error)
{
    g_autoptr(GPtrArray) streams = choose_streams(trace, &options->streams, error);
    if (!streams)
        return false;
    g_autoptr(GArray) array = g_array_new(false, true, sizeof(Lane));
    g_array_set_clear_func(array, clear_lane);
    Lane *lanes = (Lane *)g_array_set_size(array, streams->len)->data;
    bool merge = options->merge && options->format;
    for (unsigned i = 0; i < streams->len; i++)
        if (!open_lane(trace, streams->pdata[i], options, &lanes[i], error) ||
            (!merge && !print_lane(trace, &lanes[i], options->threads, output, error)))
            return false;
    return (!merge || merge_decode(trace, lanes, streams->len, output, error)) &&
           conclude(trace, streams, lanes, options, error) &&
           (options->format || write_summary(lanes, streams->len, output, error));
}
