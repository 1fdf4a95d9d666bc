#include "analysis/formats/event_json.h"

#include "analysis/formats/event_text.h"
#include "decode/exception.h"

static json_t *hex_if(bool known, uint64_t value)
{
    return known ? json_hex(value) : NULL;
}

static json_t *number_if(bool known, uint64_t value)
{
    return known ? json_integer((json_int_t)value) : NULL;
}

static json_t *true_if(bool condition)
{
    return condition ? json_true() : NULL;
}

static json_t *range_fields(const Range *range)
{
    return json_pack("{s:o, s:o, s:i, s:s, s:s*, s:o*}", "start", json_hex(range->start), "end",
                     json_hex(range->start + range->size), "count", range->count, "isa",
                     isa_name(range->isa), "branch",
                     range->branch != BRANCH_NONE ? branch_kind_name(range->branch) : NULL,
                     "indirect", true_if(range->indirect));
}

static json_t *exception_fields(const Event *event)
{
    int vector = exception_vector(event->exception.scheme, event->exception.number);
    ExceptionName name = exception_name(event->exception.scheme, event->exception.number);
    return json_pack("{s:i, s:s, s:o*, s:o*, s:o*}", "number", event->exception.number, "name",
                     name.text, "vector", number_if(vector != NO_VECTOR, vector), "return_address",
                     hex_if(!(event->flags & EVENT_NO_ADDRESS), event->exception.return_address),
                     "tail_chained", true_if(event->exception.tail_chained));
}

static json_t *stimulus_fields(const Event *event)
{
    unsigned traits = event->stimulus.traits;
    unsigned size = event->stimulus.size;
    return json_pack(
        "{s:o*, s:i, s:o*, s:o*, s:o*, s:o*}", "master",
        number_if(traits & STIMULUS_MASTER, event->stimulus.master), "port", event->stimulus.port,
        "size", number_if(size, size), "value", hex_if(size, event->stimulus.value), "bits",
        number_if(traits & STIMULUS_NIBBLE, 4), "marked", true_if(traits & STIMULUS_MARKED));
}

static json_t *context_fields(const Context *context)
{
    return json_pack("{s:o*, s:s*, s:o*, s:o*}", "el",
                     number_if(context->known & CONTEXT_EL, context->el), "security",
                     context->known & CONTEXT_SECURITY ? security_name(context->security) : NULL,
                     "context_id", hex_if(context->known & CONTEXT_ID, context->context_id), "vmid",
                     hex_if(context->known & CONTEXT_VMID, context->vmid));
}

static json_t *data_fields(const DataTransfer *data)
{
    bool whole_address = data->address_bits == 32;
    return json_pack(
        "{s:s*, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*, s:o*}", "access",
        data->known & DATA_WRITE  ? "write"
        : data->known & DATA_READ ? "read"
                                  : NULL,
        "address", hex_if(data->known & DATA_ADDRESS && whole_address, data->address),
        "address_low", hex_if(data->known & DATA_ADDRESS && !whole_address, data->address), "size",
        number_if(data->size, data->size), "value", hex_if(data->known & DATA_VALUE, data->value),
        "pc", hex_if(data->known & DATA_PC, data->pc), "comparator",
        number_if(data->known & DATA_COMPARATOR, data->comparator), "failed",
        true_if(data->known & DATA_FAILED), "suppressed", true_if(data->known & DATA_SUPPRESSED));
}

static json_t *gap_fields(const Event *event)
{
    json_t *fields = json_pack("{s:s}", "reason", gap_reason_name(event->gap.reason));
    uint64_t detail = event->gap.detail;
    if (event->gap.reason == GAP_UNKNOWN_MEMORY)
        json_object_set_new(fields, "address", json_hex(detail));
    else if (detail)
        json_object_set_new(fields, event->gap.reason == GAP_PATH_UNKNOWN ? "count" : "lost_bytes",
                            json_integer((json_int_t)detail));
    return fields;
}

static json_t *warning_fields(const Event *event)
{
    g_autofree char *message = event_text(event);
    return json_pack("{s:s, s:o*}", "message", message, "address",
                     hex_if(event->warning.address, event->warning.address));
}

static json_t *fields_of(const Event *event)
{
    switch ((EventType)event->type) {
    case EVENT_RANGE:
        return range_fields(&event->range);
    case EVENT_EXCEPTION:
        return exception_fields(event);
    case EVENT_CONTEXT:
        return context_fields(&event->context);
    case EVENT_TIMESTAMP:
        return json_pack("{s:o}", "value", json_hex(event->timestamp));
    case EVENT_LOCAL_TIMESTAMP:
        return json_pack("{s:b, s:I, s:o*, s:o*}", "local", true, "delta",
                         (json_int_t)event->local_timestamp.delta, "timestamp_delayed",
                         true_if(event->local_timestamp.delays & 1), "packet_delayed",
                         true_if(event->local_timestamp.delays & 2));
    case EVENT_STIMULUS:
    case EVENT_CHANNEL_FLAG:
        return stimulus_fields(event);
    case EVENT_FREQUENCY:
        return json_pack("{s:I}", "hz", (json_int_t)event->frequency);
    case EVENT_PC_SAMPLE:
        if (event->flags & EVENT_NO_ADDRESS)
            return json_pack("{s:o*}", "prohibited",
                             true_if(event->pc_sample == SAMPLE_PROHIBITED));
        return json_pack("{s:o}", "address", json_hex(event->pc_sample));
    case EVENT_EXCEPTION_TRACE:
        return json_pack("{s:i, s:s, s:s}", "number", event->exception_trace.number, "name",
                         exception_vector_name(event->exception_trace.number).text, "action",
                         exception_action_name(event->exception_trace.action));
    case EVENT_COUNTER:
        return json_pack("{s:s, s:i}", "unit", event->counter.pmu ? "pmu" : "dwt", "wrapped",
                         event->counter.wrapped);
    case EVENT_DATA:
        return data_fields(&event->data);
    case EVENT_TRIGGER:
        return json_pack("{s:o*}", "events",
                         number_if(event->trigger_events, event->trigger_events));
    case EVENT_INSTRUMENTATION:
        return json_pack("{s:i, s:o}", "el", event->instrumentation.el, "value",
                         json_hex(event->instrumentation.value));
    case EVENT_TRANSACTION:
        return json_pack("{s:s}", "action", transaction_step_name(event->transaction));
    case EVENT_WARNING:
        return warning_fields(event);
    case EVENT_GAP:
        return gap_fields(event);
    default:
        return json_object();
    }
}

json_t *event_json(const Event *event)
{
    json_t *json = json_pack("{s:s}", "type", event_type_name(event->type));
    json_object_update_new(json, fields_of(event));
    return json;
}

json_t *place_json(SourcePlace place)
{
    return json_pack("{s:s*, s:o*, s:o*}", "function", place.function, "file",
                     json_foreign_text(place.file), "line", number_if(place.file, place.line));
}
