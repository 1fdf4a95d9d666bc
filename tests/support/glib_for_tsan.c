/* Linked into a build with ThreadSanitizer. GLib's locks are bare futexes, which that cannot see,
 * so each that the program uses is replaced by one that also tells what it orders. */
#include <dlfcn.h>
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name)                                                                         \
    ({                                                                                     \
        static void *found;                                                                \
        void *address = __atomic_load_n(&found, __ATOMIC_RELAXED);                         \
        if (!address)                                                                      \
            __atomic_store_n(&found, address = dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED); \
        (typeof(name) *)address;                                                           \
    })

/* NOLINTBEGIN(bugprone-reserved-identifier): the sanitizer's names */
const char *__tsan_default_suppressions(void);

/* What these do within themselves is ordered by atomics and file locks that it cannot see. */
const char *__tsan_default_suppressions(void)
{
    return "called_from_lib:libglib-2.0.so\n"
           "called_from_lib:libgobject-2.0.so\n"
           "called_from_lib:libgio-2.0.so\n"
           "called_from_lib:libsqlite3.so\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* The option log_path makes its folders so early that umockdev then finds no test bed. */
__attribute__((constructor)) static void choose_report_path(void)
{
    if (g_getenv("TRACEKEEP_RACE_REPORTS"))
        __sanitizer_set_report_path(g_getenv("TRACEKEEP_RACE_REPORTS"));
}

void g_mutex_lock(GMutex *mutex)
{
    REAL(g_mutex_lock)(mutex);
    __tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_mutex_unlock)(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex)
{
    __tsan_release(mutex);
    REAL(g_cond_wait)(cond, mutex);
    __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time)
{
    __tsan_release(mutex);
    gboolean signalled = REAL(g_cond_wait_until)(cond, mutex, end_time);
    __tsan_acquire(mutex);
    return signalled;
}

void g_async_queue_push(GAsyncQueue *queue, gpointer data)
{
    __tsan_release(queue);
    REAL(g_async_queue_push)(queue, data);
}

void g_async_queue_push_front(GAsyncQueue *queue, gpointer item)
{
    __tsan_release(queue);
    REAL(g_async_queue_push_front)(queue, item);
}

gpointer g_async_queue_try_pop(GAsyncQueue *queue)
{
    gpointer item = REAL(g_async_queue_try_pop)(queue);
    __tsan_acquire(queue);
    return item;
}

gpointer g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout)
{
    gpointer item = REAL(g_async_queue_timeout_pop)(queue, timeout);
    __tsan_acquire(queue);
    return item;
}

/* A call that GLib makes on this thread or another, once it has ordered it after "origin". */
typedef struct Handover {
    void *origin;
    void *(*once)(void *data);
    GSourceFunc idle;
    void *data;
} Handover;

static void *call_once(void *pointer)
{
    const Handover *handover = pointer;
    void *result = handover->once(handover->data);
    __tsan_release(handover->origin);
    return result;
}

gpointer g_once_impl(GOnce *once, GThreadFunc func, gpointer arg)
{
    void *status = (void *)&once->status;
    gpointer result =
        REAL(g_once_impl)(once, call_once, &(Handover){status, .once = func, .data = arg});
    __tsan_acquire(status);
    return result;
}

gboolean(g_once_init_enter)(volatile void *location)
{
    gboolean is_first = REAL(g_once_init_enter)(location);
    __tsan_acquire((void *)location);
    return is_first;
}

void(g_once_init_leave)(volatile void *location, gsize result)
{
    __tsan_release((void *)location);
    REAL(g_once_init_leave)(location, result);
}

static gboolean call_idle(void *pointer)
{
    __tsan_acquire(pointer);
    const Handover *handover = pointer;
    return handover->idle(handover->data);
}

guint g_idle_add(GSourceFunc function, gpointer data)
{
    Handover *handover = g_new(Handover, 1);
    *handover = (Handover){.idle = function, .data = data};
    __tsan_release(handover);
    return g_idle_add_full(G_PRIORITY_DEFAULT_IDLE, call_idle, handover, g_free);
}

static _Thread_local GDestroyNotify clear_box;

static void call_clear(void *box)
{
    __tsan_acquire(box);
    if (clear_box)
        clear_box(box);
}

void g_atomic_rc_box_release_full(gpointer mem_block, GDestroyNotify clear_func)
{
    __tsan_release(mem_block);
    clear_box = clear_func;
    REAL(g_atomic_rc_box_release_full)(mem_block, call_clear);
}
