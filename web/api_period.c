#include "web/api_period.h"

#include "analysis/analysis.h"
#include "analysis/filter.h"
#include "analysis/position.h"
#include "base/array.h"

enum {
    ALLOWANCE = 64 << 20, /* for finding a time that is not indexed */
};

bool api_stream_choice(const Request *request, StreamChoice *choice, GError **error)
{
    uint64_t id = UINT64_MAX;
    bool valid = request_number(request, "id", INT8_MAX, &id, error);
    *choice = (StreamChoice){request_peek(request, "buffer"), id == UINT64_MAX ? -1 : (int)id};
    return valid;
}

static bool is_of_axis(const char *time)
{
    TimeBound bound;
    return time && time_bound_parse("time", time, &bound, NULL) && bound.kind != TIME_ARRIVAL;
}

/* It is exact in the scope's streams. The others are cut by when their bytes arrived. */
static bool point_of_scope(const Timeline *timeline, const GArray *scope, bool is_end, Point *point,
                           GError **error)
{
    Moment outermost = timeline_now(timeline);
    bool is_found = false;
    FOR_EACH_IN (scope, const Stretch, each) {
        Moment moment;
        if (is_end ? each->to == each->stream->begin : each->from == each->stream->end)
            continue;
        if (!store_arrival(timeline->store, timeline->capture, each->stream,
                           is_end ? each->to - 1 : each->from, &moment, error))
            return false;
        if (!is_found || (moment.elapsed_us > outermost.elapsed_us) == is_end)
            outermost = moment;
        is_found = true;
    }
    if (is_end && !is_found)
        outermost = timeline->capture->first;
    outermost.elapsed_us += is_end;
    if (!point_at_moment(timeline, outermost, point, error))
        return false;
    FOR_EACH_IN (scope, const Stretch, each)
        places_set(point->places, each->stream, is_end ? each->to : each->from);
    return true;
}

static bool parse_on_axis(const Timeline *timeline, const PeriodText *text, Period *period,
                          GError **error)
{
    g_autoptr(Analysis) analysis = analysis_open(timeline, NULL);
    analysis->allowance = ALLOWANCE;
    g_autoptr(GArray) scope = analysis_scope(analysis, text, error);
    return scope &&
           (!(text->from.offset || text->from.time) ||
            point_of_scope(timeline, scope, false, &period->from, error)) &&
           (!(text->to.offset || text->to.time) ||
            point_of_scope(timeline, scope, true, &period->to, error));
}

/* Notes and stored bytes go by packets, since only their offsets outlast a new description. */
static bool cut_to_packet(const char **offset, PositionText *room, GError **error)
{
    Position position;
    if (!*offset)
        return true;
    if (!position_parse("offset", *offset, &position, error))
        return false;
    g_snprintf(room->text, sizeof room->text, "%" PRIu64, position.offset);
    *offset = room->text;
    return true;
}

bool api_period_parse(const Timeline *timeline, const PeriodText *text, Period *period,
                      GError **error)
{
    *period = (Period){0};
    if (is_of_axis(text->from.time) || is_of_axis(text->to.time))
        return parse_on_axis(timeline, text, period, error);
    PeriodText plain = *text;
    PositionText from;
    PositionText to;
    return cut_to_packet(&plain.from.offset, &from, error) &&
           cut_to_packet(&plain.to.offset, &to, error) &&
           period_parse(timeline, &plain, period, error);
}

bool api_period(const Call *call, Period *period, GError **error)
{
    const Request *request = call->request;
    PeriodText text = {.from = {request_peek(request, "from"), request_peek(request, "since")},
                       .to = {request_peek(request, "to"), request_peek(request, "until")},
                       .note = request_peek(request, "note")};
    return api_stream_choice(request, &text.streams, error) &&
           api_period_parse(&call->timeline, &text, period, error);
}
