#include "daemon/run.h"

#include <glib-unix.h>
#include <signal.h>

static gboolean quit(void *loop)
{
    g_main_loop_quit(loop);
    return G_SOURCE_CONTINUE;
}

/* With a configuration, one source's failure must not stop the others. */
static void on_ended(void *context, bool failed)
{
    Run *run = context;
    if (!run->config_path && (failed || !run->outlives_source))
        g_idle_add(quit, run->loop); /* the loop may not have started yet */
}

void run_init(Run *run)
{
    run->loop = g_main_loop_new(NULL, false);
    run->station = station_new();
    run->posts = g_ptr_array_new_with_free_func((GDestroyNotify)post_free);
    signal(SIGPIPE, SIG_IGN);
    g_unix_signal_add(SIGINT, quit, run->loop);
    g_unix_signal_add(SIGTERM, quit, run->loop);
    if (!run->config_path && signal(SIGHUP, SIG_IGN) != SIG_IGN) /* as nohup leaves it */
        g_unix_signal_add(SIGHUP, quit, run->loop);
}

bool run_finish(Run *run, bool started, GError **error)
{
    bool stored = station_finish(run->station, started ? error : NULL);
    g_ptr_array_unref(run->posts);
    g_clear_pointer(&run->config, config_free);
    g_main_loop_unref(run->loop);
    return started && stored;
}

Post *run_add_post(Run *run, Post *post)
{
    post->options.ended = on_ended;
    post->options.context = run;
    g_ptr_array_add(run->posts, post);
    return post;
}
