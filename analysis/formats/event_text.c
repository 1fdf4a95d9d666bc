#include "analysis/formats/event_text.h"

#include <glib.h>
#include <inttypes.h>

#include "decode/exception.h"

static void describe_exception(GString *text, const Event *event)
{
    g_string_append_printf(text, "exception %s",
                           exception_name(event->exception.scheme, event->exception.number).text);
    if (event->exception.tail_chained)
        g_string_append(text, ", tail-chained");
    if (!(event->flags & EVENT_NO_ADDRESS))
        g_string_append_printf(text, ", to return to 0x%" PRIx64, event->exception.return_address);
}

static void describe_stimulus(GString *text, const Event *event)
{
    unsigned traits = event->stimulus.traits;
    if (traits & STIMULUS_MASTER)
        g_string_append_printf(text, "master %u channel %u: ", event->stimulus.master,
                               event->stimulus.port);
    else
        g_string_append_printf(text, "port %u: ", event->stimulus.port);
    if (event->type == EVENT_CHANNEL_FLAG)
        g_string_append(text, "flag");
    else
        g_string_append_printf(text, "0x%0*" PRIx64,
                               traits & STIMULUS_NIBBLE ? 1 : 2 * event->stimulus.size,
                               event->stimulus.value);
    if (event->stimulus.size == 1 && g_ascii_isprint(event->stimulus.value))
        g_string_append_printf(text, " '%c'", (char)event->stimulus.value);
    if (traits & STIMULUS_MARKED)
        g_string_append(text, ", marked");
}

static void describe_counter(GString *text, const Event *event)
{
    static const char *const dwt_counters[8] = {"CPI", "exception", "sleep",
                                                "LSU", "fold",      "cycle"};
    g_string_append(text, "counters wrapped:");
    for (unsigned i = 0; i < 8; i++) {
        if (event->counter.wrapped >> i & 1 && event->counter.pmu)
            g_string_append_printf(text, " PMU%u", i);
        else if (event->counter.wrapped >> i & 1)
            g_string_append_printf(text, " %s", dwt_counters[i]);
    }
}

static void describe_data(GString *text, const DataTransfer *data)
{
    g_string_append(text, data->known & DATA_SUPPRESSED ? "data trace suppressed, from an access"
                          : data->known & DATA_FAILED   ? "failed write"
                          : data->known & DATA_WRITE    ? "write"
                          : data->known & DATA_READ     ? "read"
                                                        : "access");
    if (data->known & DATA_VALUE)
        g_string_append_printf(text, " 0x%0*x", 2 * data->size, data->value);
    if (data->known & DATA_ADDRESS)
        g_string_append_printf(text, " at 0x%s%0*x", data->address_bits < 32 ? "..." : "",
                               data->address_bits / 4, data->address);
    if (data->known & DATA_PC)
        g_string_append_printf(text, " by 0x%x", data->pc);
    if (data->known & DATA_COMPARATOR)
        g_string_append_printf(text, " (watchpoint %u)", data->comparator);
}

static void describe_gap(GString *text, const Event *event)
{
    static const char *const causes[GAP_REASON_COUNT] = {
        [GAP_OVERFLOW] = "the target's trace buffer overflowed",
        [GAP_PROBE_OVERRUN] = "the probe dropped trace",
        [GAP_HOST_OVERRUN] = "the recorder fell behind",
        [GAP_SOURCE_LOST] = "recording was interrupted",
        [GAP_RECORDER_LOST] = "the recorder was killed or lost its power",
        [GAP_SYNC_LOST] = "the framing was lost",
        [GAP_TRUNCATED] = "the trace is cut short",
        [GAP_DISK_FULL] = "the disk was full",
        [GAP_DISK_ERROR] = "the disk failed",
        [GAP_DELETED] = "retention deleted this part",
        [GAP_NOT_ARCHIVED] = "this part is not in the archive",
        [GAP_DAMAGED] = "stored trace cannot be read",
        [GAP_BAD_PACKET] = "a bad packet",
        [GAP_UNKNOWN_MEMORY] = "no image holds the code",
        [GAP_PATH_UNKNOWN] = "the trace does not give the path",
    };
    uint64_t detail = event->gap.detail;
    g_string_append_printf(text, "gap: %s", causes[event->gap.reason]);
    if (event->gap.reason == GAP_UNKNOWN_MEMORY)
        g_string_append_printf(text, " at 0x%" PRIx64, detail);
    else if (detail)
        g_string_append_printf(text, " (%" PRIu64 " %s)", detail,
                               event->gap.reason == GAP_PATH_UNKNOWN ? "instructions" : "bytes");
}

static void describe(GString *text, const Event *event)
{
    switch ((EventType)event->type) {
    case EVENT_EXCEPTION:
        describe_exception(text, event);
        break;
    case EVENT_CONTEXT:
        context_describe(&event->context, g_string_append(text, "context"));
        break;
    case EVENT_TIMESTAMP:
        g_string_append_printf(text, "timestamp %" PRIu64, event->timestamp);
        break;
    case EVENT_LOCAL_TIMESTAMP:
        g_string_append_printf(text, "timestamp +%u%s", event->local_timestamp.delta,
                               event->local_timestamp.delays ? ", delayed" : "");
        break;
    case EVENT_CYCLES:
        g_string_append(text, event->flags & EVENT_TIMED ? "elapsed" : "cycle count unknown");
        break;
    case EVENT_FREQUENCY:
        g_string_append_printf(text, "timestamps count at %" PRIu64 " Hz", event->frequency);
        break;
    case EVENT_STIMULUS:
    case EVENT_CHANNEL_FLAG:
        describe_stimulus(text, event);
        break;
    case EVENT_PC_SAMPLE:
        if (event->flags & EVENT_NO_ADDRESS)
            g_string_append_printf(text, "PC sample: %s",
                                   event->pc_sample == SAMPLE_PROHIBITED ? "prohibited" : "asleep");
        else
            g_string_append_printf(text, "PC sample: 0x%" PRIx64, event->pc_sample);
        break;
    case EVENT_EXCEPTION_TRACE:
        g_string_append_printf(text, "%s%s %s",
                               exception_action_name(event->exception_trace.action),
                               event->exception_trace.action == EXCEPTION_RESUME ? " to" : "",
                               exception_vector_name(event->exception_trace.number).text);
        break;
    case EVENT_COUNTER:
        describe_counter(text, event);
        break;
    case EVENT_DATA:
        describe_data(text, &event->data);
        break;
    case EVENT_INSTRUMENTATION:
        g_string_append_printf(text, "instrumentation 0x%" PRIx64 " from EL%u",
                               event->instrumentation.value, event->instrumentation.el);
        break;
    case EVENT_TRANSACTION:
        g_string_append_printf(text, "transaction %s", transaction_step_name(event->transaction));
        break;
    case EVENT_WARNING:
        g_string_append(text, contradiction_text(event->warning.contradiction));
        if (event->warning.address)
            g_string_append_printf(text, " (at 0x%" PRIx64 ")", event->warning.address);
        break;
    case EVENT_GAP:
        describe_gap(text, event);
        break;
    default:
        g_string_append(text, event_type_name(event->type));
        g_strdelimit(text->str, "_", ' ');
    }
}

char *event_text(const Event *event)
{
    GString *text = g_string_new(NULL);
    describe(text, event);
    if (event->flags & EVENT_TIMED)
        g_string_append_printf(text, ": %u cycles", event->cycles);
    return g_string_free(text, false);
}
