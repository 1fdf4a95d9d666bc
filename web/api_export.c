/* The route that gives a range of a capture as a file. It is written whole before it is sent, so
 * that a failure is an error, and never a file that is cut short. */
#include <unistd.h>

#include "analysis/coverage/answer.h"
#include "analysis/exports/exports.h"
#include "analysis/exports/undecoded.h"
#include "web/api_inquiry.h"
#include "web/api_period.h"
#include "web/scratch.h"

#define TEXT "text/plain; charset=utf-8"
#define BINARY "application/octet-stream"
#define SMALLER "choose a smaller range, or use tracekeep export"

enum {
    SIZE_LIMIT = 1 << 30, /* of the trace that is read, and of the file */
    ROOM_STEP = 16 << 20, /* the first is granted even on a disk that is nearly full */
};

typedef struct Download {
    const Call *call;
    int descriptor;
    uint64_t size;
    uint64_t room;
} Download;

static bool write_download(void *context, const void *bytes, size_t size, GError **error)
{
    Download *download = context;
    const Request *request = download->call->request;
    download->size += size;
    if (download->size > SIZE_LIMIT)
        return error_usage(error, "export: the file would be over 1 GiB; " SMALLER);
    if (download->size > download->room) {
        download->room = download->size + ROOM_STEP;
        if (request_await_hang_up(request, 0)) /* a bundle is read past the Trace */
            return error_as(error, ERROR_BUSY, "export: it was abandoned; ask again");
        if (!scratch_check_room(request->site->store_directory, "export", size + ROOM_STEP, error))
            return false;
    }
    return scratch_write(download->descriptor, bytes, size, error);
}

static bool check_size(uint64_t trace_bytes, GError **error)
{
    return trace_bytes <= SIZE_LIMIT ||
           error_usage(error, "export: the range holds over 1 GiB of trace; " SMALLER);
}

static bool open_period(const Call *call, const StreamChoice *choice, Period *period,
                        GError **error)
{
    g_autoptr(GPtrArray) streams = choose_streams(call->timeline.trace, choice, error);
    if (!streams || !api_period(call, period, error))
        return false;
    uint64_t size = 0;
    for (unsigned i = 0; i < streams->len; i++) {
        uint64_t from;
        uint64_t to;
        period_offsets(period, streams->pdata[i], &from, &to);
        size += to - from;
    }
    return check_size(size, error);
}

static bool write_raw(const Call *call, const Output *output, GError **error)
{
    StreamChoice choice;
    g_auto(Period) period = {0};
    return api_stream_choice(call->request, &choice, error) &&
           open_period(call, &choice, &period, error) &&
           export_raw(call->timeline.trace, &choice, &period, output, error);
}

static bool write_bundle(const Call *call, const Output *output, GError **error)
{
    g_auto(Period) period = {0};
    return open_period(call, &(StreamChoice){NULL, -1}, &period, error) &&
           export_bundle(&call->timeline, &period, output, error);
}

static bool open_inquiry(const Call *call, ApiInquiry *inquiry, GError **error)
{
    if (!api_inquiry_open(inquiry, call->request, &call->timeline, "", error))
        return false;
    inquiry->analysis->allowance = SIZE_LIMIT;
    return true;
}

static bool check_scope(const GArray *scope, GError **error)
{
    uint64_t size = 0;
    for (unsigned i = 0; i < scope->len; i++)
        size += g_array_index(scope, Stretch, i).to - g_array_index(scope, Stretch, i).from;
    return check_size(size, error);
}

/* What the index answers may be of any length, but a file cannot say that it left some out. */
static bool check_whole(const Analysis *analysis, GError **error)
{
    return !analysis->passed_over ||
           error_as(error, ERROR_BUSY, "export: over 1 GiB of the range is not indexed; " SMALLER);
}

static bool write_perfetto(const Call *call, const Output *output, GError **error)
{
    g_auto(ApiInquiry) inquiry = {0};
    return open_inquiry(call, &inquiry, error) && check_scope(inquiry.scope, error) &&
           export_perfetto(inquiry.analysis, inquiry.scope, output, error);
}

static bool write_csv(const Call *call, const Output *output, GError **error)
{
    g_auto(ApiInquiry) inquiry = {0};
    return open_inquiry(call, &inquiry, error) && check_scope(inquiry.scope, error) &&
           export_calls_csv(inquiry.analysis, inquiry.scope, output, error);
}

static bool write_console(const Call *call, const Output *output, GError **error)
{
    uint64_t port = 0;
    g_auto(ApiInquiry) inquiry = {0};
    if (!request_number(call->request, "port", UINT16_MAX, &port, error) ||
        !open_inquiry(call, &inquiry, error))
        return false;
    scope_keep_software(inquiry.analysis, inquiry.scope);
    return check_scope(inquiry.scope, error) &&
           export_console(inquiry.analysis, inquiry.scope, port, output, error);
}

static bool write_folded(const Call *call, const Output *output, GError **error)
{
    g_auto(ApiInquiry) inquiry = {0};
    return open_inquiry(call, &inquiry, error) &&
           export_folded(inquiry.analysis, inquiry.scope, output, error) &&
           check_whole(inquiry.analysis, error);
}

static bool write_lcov(const Call *call, const Output *output, GError **error)
{
    g_auto(ApiInquiry) inquiry = {0};
    g_autoptr(Gathered) gathered = gathered_new();
    return open_inquiry(call, &inquiry, error) &&
           gathered_add(gathered, inquiry.analysis, inquiry.scope, error) &&
           check_whole(inquiry.analysis, error) && coverage_write_lcov(gathered, output, error);
}

typedef struct FileFormat {
    const char *name;
    const char *suffix;
    const char *content_type;
    bool (*write)(const Call *call, const Output *output, GError **error);
} FileFormat;

static const FileFormat *find_format(const char *name, GError **error)
{
    static const FileFormat formats[] = {
        {"raw", ".bin", BINARY, write_raw},
        {"bundle", ".tracekeep", BINARY, write_bundle},
        {"perfetto", ".pftrace", BINARY, write_perfetto},
        {"folded", ".folded", TEXT, write_folded},
        {"csv", ".csv", "text/csv; charset=utf-8", write_csv},
        {"lcov", ".info", TEXT, write_lcov},
        {"console", ".txt", TEXT, write_console},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (!name || g_ascii_strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
    error_usage(error,
                "format '%s': not known; use raw, bundle, perfetto, folded, csv, lcov or console",
                name);
    return NULL;
}

static Reply send_export(const Call *call)
{
    g_autoptr(GError) error = NULL;
    const FileFormat *format = find_format(request_peek(call->request, "format"), &error);
    Download download = {call,
                         format ? scratch_open(call->request->site->store_directory, &error) : -1,
                         0, ROOM_STEP};
    if (download.descriptor < 0)
        return reply_error(error);
    if (!format->write(call, &(Output){write_download, &download}, &error)) {
        close(download.descriptor);
        return reply_error(error);
    }
    g_autofree char *name = g_uri_escape_string(call->name, NULL, false);
    g_autofree char *disposition =
        g_strconcat("attachment; filename*=UTF-8''", name, format->suffix, NULL);
    struct MHD_Response *response = MHD_create_response_from_fd(download.size, download.descriptor);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_DISPOSITION, disposition);
    return (Reply){MHD_HTTP_OK, format->content_type, .response = response};
}

const Endpoint export_endpoints[] = {
    {"GET", "captures/*/export", NULL, send_export},
    {0},
};
