/* The links behind the frames: IDs, packets and image. */
#include "analysis/choice.h"
#include "analysis/formats/event_text.h"
#include "analysis/report/tally.h"
#include "recorder/doctor/doctor.h"

enum {
    BYTES_EXAMINED = 4 << 20,
    BYTES_GUESSED_FROM = 1 << 16,
    BYTES_PER_TOLERATED_ERROR = 8192,
    RANGES_PER_TOLERATED_WARNING = 1000,
};

typedef struct StreamExam {
    const Setup *setup;
    const char *name;
    GArray *findings;
    Tally tally;
    SegmentOutcome outcome;
} StreamExam;

static void ignore_span(void *context G_GNUC_UNUSED, const Setup *setup G_GNUC_UNUSED,
                        const Context *start G_GNUC_UNUSED)
{
}

static bool count_events(void *tally, const Event *events, size_t count)
{
    tally_add(tally, events, count);
    return true;
}

/* Returns whether the packets are sound enough to go on. */
static bool examine_packets(const StreamExam *exam)
{
    const Protocol *protocol = exam->setup->unit.protocol;
    uint64_t size = exam->outcome.bytes_read;
    uint64_t errors = exam->tally.gaps[GAP_BAD_PACKET];
    uint64_t overflows = exam->tally.gaps[GAP_OVERFLOW];
    if (!exam->outcome.found_packet) {
        findings_add(exam->findings, CHAIN_PACKETS, HEALTH_BROKEN,
                     "%s has no %s sync (A-sync) in %" PRIu64 " bytes; listen longer, or %s",
                     exam->name, protocol->name, size,
                     protocol->no_sync_advice ? protocol->no_sync_advice : "check the protocol");
        return false;
    }
    bool garbled = errors > 2 + size / BYTES_PER_TOLERATED_ERROR;
    if (errors)
        findings_add(exam->findings, CHAIN_PACKETS, garbled ? HEALTH_BROKEN : HEALTH_DOUBTFUL,
                     "%s has %" PRIu64 " bad %s packets in %" PRIu64
                     " bytes; check --core, the registers of --trace, and the signal",
                     exam->name, errors, protocol->name, size);
    else
        findings_add(exam->findings, CHAIN_PACKETS, HEALTH_GOOD,
                     "%s has %" PRIu64 " bytes of sound %s packets", exam->name, size,
                     protocol->name);
    if (overflows)
        findings_add(exam->findings, CHAIN_PACKETS, HEALTH_DOUBTFUL,
                     "%s overflowed %" PRIu64 " times in %" PRIu64
                     " bytes; widen or speed up the port, trace less, or let the core stall",
                     exam->name, overflows, size);
    return !garbled;
}

static void examine_image(const StreamExam *exam)
{
    const Tally *tally = &exam->tally;
    uint64_t missing = tally->gaps[GAP_UNKNOWN_MEMORY];
    uint64_t warnings = tally->events[EVENT_WARNING];
    if (missing) {
        bool wrong = !tally->instructions && !code_map_is_empty(exam->setup->code);
        findings_add(exam->findings, CHAIN_IMAGE, wrong ? HEALTH_BROKEN : HEALTH_DOUBTFUL,
                     "%s runs code that no image holds, first at 0x%" PRIx64 "; %s", exam->name,
                     tally->first_unknown_address,
                     wrong ? "give the ELF file that was flashed, at its offset"
                           : "give it with --elf or --image");
    }
    if (warnings) {
        g_autofree char *first = event_text(&tally->first_warning);
        findings_add(exam->findings, CHAIN_IMAGE,
                     warnings > tally->events[EVENT_RANGE] / RANGES_PER_TOLERATED_WARNING
                         ? HEALTH_BROKEN
                         : HEALTH_DOUBTFUL,
                     "%s contradicts the image %" PRIu64 " times in %" PRIu64
                     " ranges, first where %s; give the "
                     "ELF file of the build that runs, and check the return stack setting",
                     exam->name, warnings, tally->events[EVENT_RANGE], first);
    } else if (tally->instructions) {
        findings_add(exam->findings, CHAIN_IMAGE, HEALTH_GOOD,
                     "%s agrees with the image for %" PRIu64 " instructions", exam->name,
                     tally->instructions);
    }
}

/* The protocol that fits the bytes far better than the one given, if there is one. */
static bool find_better_protocol(Trace *trace, const Setup *setup, const Protocol **better,
                                 GError **error)
{
    g_autoptr(GBytes) start =
        trace_copy(trace, setup->stream, setup->begin, BYTES_GUESSED_FROM, error);
    if (!start)
        return false;
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(start, &size);
    const Protocol *guess = size ? protocol_guess(bytes, size) : NULL;
    const Protocol *given = setup->unit.protocol;
    *better = guess && (!given || 2 * given->score(bytes, size) < guess->score(bytes, size)) ? guess
                                                                                             : NULL;
    return true;
}

static void append_options(const Setup *setup, GString *options)
{
    const Core *core =
        setup->core_guessed && setup->unit.protocol->no_sync_advice ? setup_core(setup) : NULL;
    if (core && !strstr(options->str, "--core"))
        g_string_append_printf(options, " --core %s", core->name);
    if (*setup->stream->buffer)
        return; /* a snapshot describes itself */
    g_string_append_printf(options, " --trace %d=%s", setup->stream->id,
                           setup->unit.protocol->name);
    for (const char *const *name = setup->unit.protocol->registers; setup->unit.registers && *name;
         name++)
        if (g_hash_table_contains(setup->unit.registers, *name))
            g_string_append_printf(options, ",%s=0x%X", *name, unit_register(&setup->unit, *name));
}

static bool examine_stream(Trace *trace, const StreamInfo *stream, Diagnosis *diagnosis,
                           GError **error)
{
    g_autofree char *name = stream_name(stream);
    const Setup *setup = trace_setup(trace, stream, stream->end, error);
    const Protocol *better;
    if (!setup || !find_better_protocol(trace, setup, &better, error))
        return false;
    const Protocol *protocol = setup->unit.protocol;
    StreamExam exam = {setup, name, diagnosis->findings, {0}, {0}};
    if (!protocol && better)
        findings_add(exam.findings, CHAIN_IDS, HEALTH_DOUBTFUL,
                     "%s is left out; add --trace %d=%s to decode it", name, stream->id,
                     better->name);
    if (!protocol && setup->why_not)
        findings_add(exam.findings, CHAIN_PACKETS,
                     trace->streams->len == 1 ? HEALTH_BROKEN : HEALTH_DOUBTFUL, "%s: %s", name,
                     setup->why_not);
    if (!protocol)
        return true;

    /* The newest bytes, since a capture's description may have been corrected on the way. */
    g_autoptr(GError) refusal = NULL;
    uint64_t from = setup->end - MIN(setup->end - setup->begin, BYTES_EXAMINED);
    segment_decode(trace, stream, from, setup->end,
                   &(SegmentSink){ignore_span, count_events, &exam.tally, NULL}, &exam.outcome,
                   &refusal);
    if (refusal)
        findings_add(exam.findings, CHAIN_PACKETS, HEALTH_BROKEN, "%s: %s", name, refusal->message);
    else if (better && (!exam.outcome.found_packet || exam.tally.gaps[GAP_BAD_PACKET]))
        findings_add(exam.findings, CHAIN_PACKETS, HEALTH_BROKEN,
                     "%s does not carry %s; use --trace %d=%s", name, protocol->name, stream->id,
                     better->name);
    else if (examine_packets(&exam))
        examine_image(&exam);
    append_options(setup, diagnosis->options);
    return true;
}

static bool has_stream(const Trace *trace, const UnitSpec *unit)
{
    for (unsigned i = 0; i < trace->streams->len; i++)
        if (((const StreamInfo *)trace->streams->pdata[i])->id == (int)unit->id)
            return true;
    return false;
}

static bool examine_ids(Trace *trace, GArray *findings, GError **error)
{
    if (!trace->streams->len) {
        findings_add(findings, CHAIN_IDS, HEALTH_BROKEN,
                     "no trace ID has any bytes; check that tracing is on (tracekeep setup)");
        return true;
    }
    const StreamInfo *first = trace->streams->pdata[0];
    const Setup *setup = trace_setup(trace, first, first->end, error);
    if (!setup)
        return false;
    g_autofree char *names = stream_names(trace->streams);
    findings_add(findings, CHAIN_IDS, HEALTH_GOOD, "%s", names);
    for (unsigned i = 0; i < setup->target->units->len; i++) {
        const UnitSpec *unit = setup->target->units->pdata[i];
        if (!unit->buffer && !has_stream(trace, unit))
            findings_add(findings, CHAIN_IDS, HEALTH_BROKEN,
                         "ID 0x%x (%s) sends nothing; check its ID, that the unit is enabled, and "
                         "that debug "
                         "authentication and its exception level filter allow tracing",
                         unit->id, unit->protocol);
    }
    return true;
}

bool doctor_examine_trace(Trace *trace, Diagnosis *diagnosis, GError **error)
{
    if (!examine_ids(trace, diagnosis->findings, error))
        return false;
    for (unsigned i = 0; i < trace->streams->len; i++)
        if (!examine_stream(trace, trace->streams->pdata[i], diagnosis, error))
            return false;
    return true;
}
