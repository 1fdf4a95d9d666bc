/* The command that is the daemon: it records, serves the page, indexes and archives. */
#include <glib-unix.h>
#include <signal.h>
#include <stdio.h>
#include <systemd/sd-daemon.h>

#include "analysis/index/keeper.h"
#include "base/log.h"
#include "daemon/archive.h"
#include "daemon/run.h"
#include "daemon/switchboard.h"
#include "recorder/courier.h"
#include "recorder/demo/demo.h"

enum {
    REVIVAL_SECONDS = 10,
};

static void start_or_report(Run *run, Post *post)
{
    g_autoptr(GError) error = NULL;
    if (!post_start(post, run->station, &error))
        station_report_failure(run->station, &post->options, error);
}

/* Returns whether any recording is stuck, which only a restart can mend. */
static bool tend_recordings(Run *run)
{
    bool is_stuck = false;
    g_autoptr(GPtrArray) statuses = station_statuses(run->station);
    for (unsigned i = 0; i < statuses->len; i++) {
        const RecordingStatus *status = statuses->pdata[i];
        Post *post = post_find(run->posts, status->name);
        is_stuck |= status->stalled;
        if (!run->config || status->state != RECORDING_FAILED ||
            run->seconds % REVIVAL_SECONDS != 0 ||
            (post && post->options.persistence == RECORD_ONCE))
            continue;
        station_end(run->station, status->name);
        if (post)
            start_or_report(run, post);
    }
    return is_stuck;
}

static gboolean each_second(void *context)
{
    Run *run = context;
    const Post *adopter = post_find(run->posts, NULL);
    if (adopter)
        station_adopt_probes(run->station, &adopter->options);
    run->seconds++;
    if (!tend_recordings(run))
        sd_notify(false, "WATCHDOG=1");
    return G_SOURCE_CONTINUE;
}

static void follow_config(Run *run, Config *config)
{
    for (unsigned i = run->posts->len; i-- > 0;) {
        Post *post = run->posts->pdata[i];
        Post *wanted = post_find(config->posts, post->name);
        if (wanted && g_str_equal(post->connection_settings, wanted->connection_settings)) {
            post_adjust(post, wanted, run->station);
            g_ptr_array_remove(config->posts, wanted);
        } else {
            post_end(post, run->station);
            g_ptr_array_remove_index(run->posts, i);
        }
    }
    while (config->posts->len) {
        Post *post = run_add_post(run, g_ptr_array_steal_index(config->posts, 0));
        post->options.store_directory = arguments_store(&run->config->general);
        start_or_report(run, post);
    }
}

static gboolean reload(void *context)
{
    Run *run = context;
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = config_load(run->config_path, &error);
    if (!config) {
        log_notice("the old configuration stays: %s", error->message);
        return G_SOURCE_CONTINUE;
    }
    if (!g_str_equal(config->general_settings, run->config->general_settings))
        log_notice(
            "%s: [store], [web] and [archive] are read only at the start; restart to change them",
            run->config_path);
    follow_config(run, config);
    log_notice("%s: reloaded", run->config_path);
    return G_SOURCE_CONTINUE;
}

static bool start_courier(Store *store, const Arguments *general, Courier **courier, GError **error)
{
    SenderOptions options;
    if (!archive_options_parse(general, &options, error) ||
        (options.url && !store_check_writable(store, error)))
        return false;
    if (options.url)
        *courier = courier_start_sending(store_directory(store), &options);
    else if (store_is_mirror(store))
        *courier = courier_start_following(store);
    return true;
}

/* A mirror adopts no probes, and refuses any other source. */
static Store *open_served(const Arguments *general, GPtrArray *posts, GError **error)
{
    g_autoptr(Store) store = store_open(arguments_store(general), NULL);
    if (!store || !store_is_mirror(store)) {
        g_clear_pointer(&store, store_close);
        return store_open_or_create(arguments_store(general), error);
    }
    g_ptr_array_remove(posts, post_find(posts, NULL));
    return (!posts->len && !general->demo) || store_check_writable(store, error)
               ? g_steal_pointer(&store)
               : NULL;
}

/* Takes the posts from the array. */
static bool serve(Run *run, const Arguments *general, GPtrArray *posts, GError **error)
{
    const char *directory = arguments_store(general);
    g_autoptr(Post) plain = post_new(&(Arguments){.store = (char *)directory}, error);
    Switchboard switchboard = {run->station, run->posts, plain, general->demo};
    g_autoptr(Orders) orders = orders_new(switchboard_obey, &switchboard);
    g_autoptr(Courier) courier = NULL; /* it must outlive the server */
    g_autoptr(Server) server = plain ? server_bind(&general->server, directory, error) : NULL;

    /* Held open, so that each request need not set up SQLite's log anew. */
    g_autoptr(Store) store = server ? open_served(general, posts, error) : NULL;
    bool started = store != NULL;
    while (started && posts->len)
        started =
            post_start(run_add_post(run, g_ptr_array_steal_index(posts, 0)), run->station, error);
    if (!started ||
        (general->demo &&
         !demo_start(run->station, &((Post *)run->posts->pdata[0])->options, error)) ||
        !start_courier(store, general, &courier, error) ||
        !server_start(server, &(Services){run->station, orders, courier, store_is_mirror(store)},
                      error))
        return false;
    g_autoptr(IndexKeeper) keeper =
        store_is_mirror(store) ? NULL : index_keeper_start(directory, NULL);
    each_second(run);
    g_timeout_add_seconds(1, each_second, run);
    printf("%s\n", server_url(server));
    fflush(stdout);
    sd_notify(false, "READY=1");
    g_main_loop_run(run->loop);
    orders_close(orders);
    sd_notify(false, "STOPPING=1");
    return true;
}

static bool serve_configured(Run *run, GError **error)
{
    g_unix_signal_add(SIGHUP, reload, run);
    run->config = config_load(run->config_path, error);
    return run->config && archive_resolve_store(&run->config->general, error) &&
           serve(run, &run->config->general, run->config->posts, error);
}

static bool serve_as_typed(Run *run, const Arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) posts = g_ptr_array_new_with_free_func((GDestroyNotify)post_free);
    Post *post = post_new(arguments, error);
    if (post)
        g_ptr_array_add(posts, post);
    return post && archive_options_parse(arguments, &(SenderOptions){0}, error) &&
           serve(run, arguments, posts, error);
}

static bool run_serve(const Arguments *arguments, GError **error)
{
    if (arguments->name && !arguments->source)
        return error_usage(error, "serve: --name names the capture of --source; give both");
    Run run = {.outlives_source = true, .config_path = arguments->config};
    run_init(&run);
    return run_finish(&run,
                      arguments->config ? serve_configured(&run, error)
                                        : serve_as_typed(&run, arguments, error),
                      error);
}

const Command serve_command = {
    .name = "serve",
    .summary = "Record a source, or any ORBTrace that is plugged in, and serve the web page",
    .example = "--demo",
    .option_sets =
        OPTIONS_SERVER | OPTIONS_SOURCE | OPTIONS_TARGET | OPTIONS_SETUP | OPTIONS_ARCHIVE,
    .options =
        (const Option[]){
            OPTION_TEXT("config", config, "FILE",
                        "Take all settings from this file; SIGHUP reads it again"),
            OPTION_TEXT("archive", archive.url, "s3://BUCKET/PREFIX",
                        "Keep sending the store there; AWS_ENDPOINT_URL names the server"),
            OPTION_FLAG("demo", demo, "Also record a simulated board"),
            {0},
        },
    .run = run_serve,
    .reads_archives = true,
};
