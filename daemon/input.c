#include "daemon/input.h"

#include "base/log.h"
#include "base/number.h"
#include "base/spelling.h"
#include "capture/deframer.h"
#include "recorder/import.h"

typedef CaptureInfo *(*Finder)(Store *store, const char *name, GError **error);

static bool find_capture(Input *input, const Arguments *arguments, Finder find, GError **error)
{
    input->store = store_open(arguments_store(arguments), error);
    input->capture = input->store ? find(input->store, arguments->operand, error) : NULL;
    if (input->capture && input->capture->unreachable)
        log_notice("capture '%s': what is only in the archive is left out: %s", arguments->operand,
                   input->capture->unreachable);
    return input->capture != NULL;
}

/* For a bare name that is neither a file nor a capture of the default store. */
static bool refuse_name(const Input *input, const char *name, GError **error)
{
    g_autoptr(GPtrArray) captures = input->store ? store_captures(input->store, NULL) : NULL;
    Guess guess = {.typed = name};
    for (unsigned i = 0; captures && i < captures->len; i++)
        guess_consider(&guess, ((const CaptureInfo *)captures->pdata[i])->name);
    if (guess.best)
        return error_as(error, ERROR_NOT_FOUND, "%s: no such file or capture; did you mean '%s'?",
                        name, guess.best);
    return error_as(error, ERROR_NOT_FOUND,
                    "%s: no such file or capture; check the path, or see tracekeep list", name);
}

bool input_is_bare_name(const char *operand)
{
    return !strchr(operand, '/') && !g_str_equal(operand, "-") &&
           !g_file_test(operand, G_FILE_TEST_EXISTS);
}

static bool open_with(Input *input, const Arguments *arguments, Finder find, GError **error)
{
    uint64_t id = 0;
    Framing framing;
    if ((arguments->id && !number_parse("--id", arguments->id, TRACE_ID_COUNT - 1, &id, error)) ||
        !arguments_framing(arguments, &framing, error))
        return false;
    input->streams = (StreamChoice){arguments->buffer, arguments->id ? (int)id : -1};
    input->target = arguments_target(arguments, error);
    if (!input->target || (arguments->store && !find_capture(input, arguments, find, error)))
        return false;

    /* A name that is no file may be a capture of the default store. */
    if (!arguments->store && !g_file_test(arguments->operand, G_FILE_TEST_EXISTS) &&
        !find_capture(input, arguments, find, NULL) && input_is_bare_name(arguments->operand))
        return refuse_name(input, arguments->operand, error);
    const WiringOptions wiring = arguments_wiring(arguments);
    if (input->capture && (framing != FRAMING_AUTO || wiring.swo || wiring.pins || wiring.port))
        log_notice(
            "capture '%s': it is deframed already; tracekeep reframe applies other pins or framing",
            arguments->operand);
    input->images = image_cache_new();
    input->trace =
        input->capture
            ? trace_from_store(input->store, input->capture, input->target, input->images, error)
            : import_to_trace(&(ImportOptions){arguments->operand, input->target, framing,
                                               arguments->buffer, wiring,
                                               .symfs = arguments->symfs},
                              error);
    return input->trace != NULL;
}

bool input_open(Input *input, const Arguments *arguments, GError **error)
{
    return open_with(input, arguments, store_find_whole, error);
}

static bool open_in_store(Input *input, const Arguments *arguments, Finder find, GError **error)
{
    Arguments named = *arguments;
    named.store = (char *)arguments_store(arguments);
    return open_with(input, &named, find, error);
}

bool input_open_capture(Input *input, const Arguments *arguments, GError **error)
{
    return open_in_store(input, arguments, store_find_whole, error);
}

bool input_open_on_disk(Input *input, const Arguments *arguments, GError **error)
{
    return open_in_store(input, arguments, store_find_capture, error);
}

Timeline input_timeline(const Input *input)
{
    return (Timeline){input->store, input->capture, input->trace};
}

static bool point_in_file(const Input *input, const char *text, Point *point, GError **error)
{
    uint64_t offset;
    if (!text)
        return true;
    if (!number_parse("offset", text, INT64_MAX, &offset, error))
        return false;
    point->places = json_array();
    for (unsigned i = 0; i < input->trace->streams->len; i++)
        places_set(point->places, input->trace->streams->pdata[i], offset);
    return true;
}

bool input_period(const Input *input, const Arguments *arguments, Period *period, GError **error)
{
    Timeline timeline = input_timeline(input);
    PeriodText text = {input->streams,
                       {arguments->from, arguments->since},
                       {arguments->to, arguments->until},
                       arguments->note};
    if (input->capture)
        return period_parse(&timeline, &text, period, error);
    if (text.note || text.from.time || text.to.time)
        return error_usage(error,
                           "%s: a file has no times of recording or notes; give --from and --to",
                           arguments->operand);
    return point_in_file(input, arguments->from, &period->from, error) &&
           point_in_file(input, arguments->to, &period->to, error);
}

void input_clear(Input *input)
{
    g_clear_pointer(&input->trace, trace_free);
    g_clear_pointer(&input->images, image_cache_free);
    g_clear_pointer(&input->capture, capture_info_free);
    g_clear_pointer(&input->store, store_close);
    g_clear_pointer(&input->target, target_free);
}
