#include "base/priority.h"
#include "recorder/triggers/watcher_private.h"

enum {
    PAUSE_US = G_USEC_PER_SEC / 4,
};

static void *run(void *context)
{
    Watcher *watcher = context;
    priority_lower(PRIORITY_WATCHING);
    g_mutex_lock(&watcher->lock);
    for (bool is_last = false; !is_last;) {
        Inbox inbox = watcher->inbox;
        watcher->inbox = (Inbox){.last_trace = inbox.last_trace, .heard_us = inbox.heard_us};
        unsigned asked = watcher->asked;
        int64_t deadline_us = watcher->deadline_us;
        g_mutex_unlock(&watcher->lock);
        bool is_behind = watcher_make_pass(watcher, &inbox, deadline_us != 0);
        is_last = deadline_us && (!is_behind || g_get_monotonic_time() > deadline_us);

        g_mutex_lock(&watcher->lock);
        watcher->status = watcher->own;
        watcher->status.fired = watcher->firing.fired;
        watcher->status.refused = watcher->firing.refused;
        watcher->status.violations = watcher->checker.violations;
        watcher->status.doubts = watcher->checker.doubts;
        if (is_behind)
            continue;
        watcher->answered = asked;
        g_cond_broadcast(&watcher->changed);
        if (asked == watcher->asked && !watcher->deadline_us)
            g_cond_wait_until(&watcher->changed, &watcher->lock, g_get_monotonic_time() + PAUSE_US);
    }
    g_mutex_unlock(&watcher->lock);
    return NULL;
}

Watcher *watcher_start(const char *store_directory, const char *capture_name)
{
    Watcher *watcher = g_new0(Watcher, 1);
    watcher->directory = g_strdup(store_directory);
    watcher->name = g_strdup(capture_name);
    watcher->images = image_cache_new();
    watcher->finders = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)cause_finder_free);
    firing_init(&watcher->firing);
    g_mutex_init(&watcher->lock);
    g_cond_init(&watcher->changed);
    watcher->surveyor = surveyor_start(watcher->directory, watcher->name);
    watcher->thread = g_thread_new("watching", run, watcher);
    return watcher;
}

void watcher_set_list(Watcher *watcher, Watchlist *list, const Target *target, Moment now)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watcher->lock);
    g_clear_pointer(&watcher->inbox.list, watchlist_unref);
    watcher->inbox.list = watchlist_ref(list);
    watcher->inbox.list_since = now;
    if (target) {
        g_clear_pointer(&watcher->inbox.target, target_free);
        watcher->inbox.target = target_copy(target);
    }
    surveyor_configure(watcher->surveyor, list->watched, now);
    g_cond_broadcast(&watcher->changed);
}

void watcher_hear(Watcher *watcher, Moment last_trace)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watcher->lock);
    if (last_trace.source_bytes != watcher->inbox.last_trace.source_bytes)
        watcher->inbox.heard_us = g_get_monotonic_time();
    watcher->inbox.last_trace = last_trace;
}

void watcher_hear_reset(Watcher *watcher, Moment moment)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watcher->lock);
    watcher->inbox.reset = moment;
}

void watcher_catch_up(Watcher *watcher)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watcher->lock);
    watcher->asked++;
    g_cond_broadcast(&watcher->changed);
    while (watcher->answered != watcher->asked)
        g_cond_wait(&watcher->changed, &watcher->lock);
}

WatcherStatus watcher_status(Watcher *watcher)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&watcher->lock);
    return watcher->status;
}

void watcher_finish(Watcher *watcher, int64_t patience_us)
{
    int64_t deadline_us = g_get_monotonic_time() + patience_us;
    g_mutex_lock(&watcher->lock);
    watcher->deadline_us = deadline_us;
    g_cond_broadcast(&watcher->changed);
    g_mutex_unlock(&watcher->lock);
    surveyor_finish(watcher->surveyor, deadline_us);
    g_thread_join(watcher->thread);

    rule_checker_forget(&watcher->checker);
    firing_clear(&watcher->firing);
    follower_clear(&watcher->follower);
    g_hash_table_unref(watcher->finders);
    json_decref(watcher->progress);
    g_clear_pointer(&watcher->list, watchlist_unref);
    g_clear_pointer(&watcher->store, store_close);
    image_cache_free(watcher->images);
    g_cond_clear(&watcher->changed);
    g_mutex_clear(&watcher->lock);
    g_free(watcher->problem);
    g_free(watcher->name);
    g_free(watcher->directory);
    g_free(watcher);
}
