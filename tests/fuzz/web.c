/*
 * What web/ reads by itself in a request. The input is one, less its Content-Length, and reaches
 * libmicrohttpd through a pair of sockets. The words TOKEN and COOKIE stand for the true secrets.
 */
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "storage/disk.h"
#include "tests/fuzz/targets.h"
#include "tests/support/check.h"
#include "web/access.h"
#include "web/body.h"
#include "web/origin.h"

enum {
    REQUEST_SIZE_LIMIT = 32 << 10, /* a socket holds it all */
};

typedef struct Rig {
    char *folder; /* it holds the store alone */
    char *token;
    char *cookie; /* of the last login */
    unsigned entries;
    Site site;
    struct MHD_Daemon *daemon;

    /* Of the input at hand. */
    bool knows_secret;
    Body body;
    atomic_bool upload_turn;
} Rig;

static Rig rig;

static unsigned count_entries(const char *folder)
{
    g_auto(GStrv) names = disk_list(folder, NULL);
    return g_strv_length(names);
}

static void check_session(const Request *request)
{
    Role role = access_role(rig.site.access, request);
    g_assert(role == ROLE_NONE || rig.knows_secret);
    g_autofree char *cookie = NULL;
    Reply reply =
        role ? access_session(rig.site.access, request, role, &cookie) : access_refusal(request);
    g_bytes_unref(reply.body);
    if (!cookie)
        return;
    g_assert(g_regex_match_simple("^tracekeep-\\d+=[0-9a-f]*;[ -~]+\\z", cookie, 0, 0));
    const char *value = strchr(cookie, '=') + 1;
    if (*value != ';') {
        g_free(rig.cookie);
        rig.cookie = g_strndup(value, strcspn(value, ";"));
    }
}

static void check_origin(const Request *request)
{
    const char *host = request_header(request, MHD_HTTP_HEADER_HOST);
    const char *origin = request_header(request, MHD_HTTP_HEADER_ORIGIN);
    if (origin_host_is_loopback(request))
        g_assert(g_regex_match_simple("(?i)^\\[?(localhost|127[.\\d]+|[0:.]+1)\\]?(:|$)", host,
                                      G_REGEX_RAW, 0));
    if (origin && !origin_doubt(request, false))
        g_assert(g_ascii_strcasecmp(strstr(origin, "://") + strlen("://"), host) == 0);
}

static void check_body(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) content = body_take(&rig.body, &error);
    g_autoptr(Target) target = target_new();
    const Form *form = rig.body.form;
    if (content && form && form_add_images(form, target, &error)) {
        g_autofree char *path = form_trace_path(form);
        g_autofree char *plain = path ? g_canonicalize_filename(path, NULL) : NULL;
        g_assert(!path || g_str_has_prefix(plain, rig.site.store_directory));
    }
    g_assert(content || error);
    g_assert(!error || (strstr(error->message, "; ") && !strchr(error->message, '\n')));
}

static enum MHD_Result take_request(void *context G_GNUC_UNUSED, struct MHD_Connection *connection,
                                    const char *path, const char *method,
                                    const char *version G_GNUC_UNUSED, const char *upload,
                                    size_t *upload_size, void **state)
{
    const Request request = {
        .site = &rig.site, .connection = connection, .path = path, .method = method};
    if (!*state) {
        *state = &rig;
        check_origin(&request);
        check_session(&request);
        Reply refusal;
        if (body_begin(&rig.body, &request, &rig.upload_turn, &refusal))
            return MHD_YES;
        g_bytes_unref(refusal.body);
    } else if (*upload_size) {
        g_assert(body_append(&rig.body, upload, *upload_size));
        *upload_size = 0;
        return MHD_YES;
    } else {
        check_body();
    }
    return MHD_NO;
}

static void end_request(void *context G_GNUC_UNUSED,
                        struct MHD_Connection *connection G_GNUC_UNUSED, void **state G_GNUC_UNUSED,
                        enum MHD_RequestTerminationCode cause G_GNUC_UNUSED)
{
    body_clear(&rig.body);
}

static void remove_rig(void)
{
    remove_tree(rig.folder);
}

static void build_rig(void)
{
    rig.folder = g_dir_make_tmp("tracekeep-fuzz-XXXXXX", NULL);
    g_assert(rig.folder && atexit(remove_rig) == 0);
    const char *store = rig.site.store_directory = g_build_filename(rig.folder, "store", NULL);
    g_assert(g_mkdir_with_parents(store, 0700) == 0);
    assert_succeeds(rig.site.access = access_new(store, true, false, &error));
    assert_succeeds(rig.token = token_load(store, ROLE_FULL, &error));
    rig.cookie = g_strdup("");
    rig.entries = count_entries(store);
    rig.daemon = MHD_start_daemon(MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, take_request, NULL,
                                  MHD_OPTION_NOTIFY_COMPLETED, end_request, NULL, MHD_OPTION_END);
    g_assert(rig.daemon);
}

static void fuzz_form(const uint8_t *bytes, size_t size)
{
    const uint8_t *blank = size ? memmem(bytes, size, "\r\n\r\n", 4) : NULL;
    if (!blank || size > REQUEST_SIZE_LIMIT)
        return;
    if (!rig.daemon)
        build_rig();
    g_autoptr(GString) request = g_string_new_len((const char *)bytes, blank - bytes);
    rig.knows_secret = g_string_replace(request, "TOKEN", rig.token, 1) +
                       g_string_replace(request, "COOKIE", rig.cookie, 1);
    size_t rest = bytes + size - blank;
    g_string_append_printf(request, "\r\nContent-Length: %zu", rest - 4);
    g_string_append_len(request, (const char *)blank, (gssize)rest);

    int ends[2];
    g_assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    const struct sockaddr nobody = {.sa_family = AF_UNIX};
    g_assert(MHD_add_connection(rig.daemon, ends[1], &nobody, sizeof nobody) == MHD_YES);
    uint32_t seed = size % 2 ? size : 0;
    for (size_t at = 0, cut; at < request->len; at += cut) {
        cut = fuzz_next_cut(&seed, request->len - at);
        if (send(ends[0], request->str + at, cut, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
            break;
        MHD_run(rig.daemon);
    }
    shutdown(ends[0], SHUT_WR);
    do
        MHD_run(rig.daemon);
    while (MHD_get_daemon_info(rig.daemon, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections);
    close(ends[0]);

    /* No file has landed outside the upload's own folder, and that is gone. */
    g_assert(count_entries(rig.folder) == 1 &&
             count_entries(rig.site.store_directory) == rig.entries);
    g_assert(!rig.upload_turn);
}

const FuzzTarget web_targets[] = {{"form", fuzz_form}, {0}};
