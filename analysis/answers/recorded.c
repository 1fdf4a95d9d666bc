#include "analysis/answers/recorded.h"

#include "analysis/answers/captures.h"

int64_t recorded_at(Analysis *analysis, const StreamInfo *stream, uint64_t offset)
{
    Trace *trace = analysis->timeline.trace;
    Moment moment;
    return trace->has_pace && trace->ops->arrival(trace, stream, offset, &moment, NULL)
               ? moment.wall_us
               : 0;
}

static void set_time(json_t *json, const char *key, int64_t wall_us)
{
    if (wall_us)
        json_object_set_new(json, key, wall_time_json(wall_us));
}

void recorded_to_json(Analysis *analysis, const StreamInfo *stream, uint64_t offset, json_t *json)
{
    set_time(json, "recorded", recorded_at(analysis, stream, offset));
}

void recorded_before_to_json(Analysis *analysis, const StreamInfo *stream, uint64_t offset,
                             json_t *json)
{
    if (offset > stream->begin)
        set_time(json, "recorded_before", recorded_at(analysis, stream, offset - 1));
}

void recorded_describe(const json_t *json, GString *text)
{
    const char *before = json_text_at(json, "recorded_before");
    const char *time = json_text_at(json, "recorded");
    const int size = sizeof "2030-01-31T14:00:00" - 1;
    if (before && time && strncmp(before, time, size) != 0)
        g_string_append_printf(text, "%.*s to ", size, before);
    if (time)
        g_string_append_printf(text, "%.*s", size, time);
}
