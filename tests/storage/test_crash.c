/* One recording with rotation, retention and a pin is cut, or failed, at each of its file
 * operations. */
#include <errno.h>
#include <stdatomic.h>

#include "storage/disk_gate.h"
#include "storage/pins.h"
#include "storage/reindex.h"
#include "storage/verify.h"
#include "storage/writer.h"
#include "tests/storage/fragile_disk.h"
#include "tests/support/check.h"

enum {
    STEPS = 13,
    STEP_SIZE = 14000, /* for each of two streams */
    PINNED_STEP = 2,
    PINNING_STEP = 3,
    GAP_STEP = 11,
    LOST_BYTES = 77,
    NEWEST_KEPT = 3, /* steps that retention must leave */
};

static uint8_t noise[(STEPS + 3) * STEP_SIZE];
static const Limits limits = {.size = LEAST_SIZE_LIMIT};

/* What the recording has been told is durable. */
typedef struct Promise {
    unsigned changes; /* made by then */
    unsigned steps;
    bool pinned;
} Promise;

static bool append_step(Writer *writer, unsigned step, GError **error)
{
    writer_arrive(writer, 2 * STEP_SIZE, g_get_monotonic_time() + (int64_t)step * G_USEC_PER_SEC,
                  g_get_real_time());
    const uint8_t *bytes = noise + (size_t)step * STEP_SIZE;
    return (step != GAP_STEP || writer_gap(writer, NULL, GAP_HOST_OVERRUN, LOST_BYTES, error)) &&
           writer_append(writer, "", 1, bytes, STEP_SIZE, error) &&
           writer_append(writer, "", 2, bytes + 1, STEP_SIZE, error);
}

static bool pin(Store *store, const CaptureInfo *capture, Moment moment, GError **error)
{
    g_autoptr(Notes) notes = notes_edit(store, capture, error);
    g_auto(Shelf) shelf = {0};
    json_auto_t *note = note_new("trigger", &moment);
    if (!notes || !shelf_load(store, capture, notes, &shelf, error))
        return false;
    shelf_pin(&shelf, note, 0, moment.elapsed_us, moment.elapsed_us);
    return notes_add(notes, note, error) && notes_save(notes, error);
}

static bool describe(Store *store, Writer *writer, GError **error)
{
    g_autoptr(GBytes) image = g_bytes_new_static(noise, 3000);
    g_autofree char *hash = store_put_image(store, image, error);
    return hash && writer_set_target(writer, hash, error);
}

/* Appends a promise after each commit. */
static bool record(const char *directory, bool patient, GArray *promises,
                   unsigned (*count_changes)(void), GError **error)
{
    g_autoptr(Store) store = store_open_or_create(directory, error);
    g_autoptr(Writer) writer =
        store ? writer_open(
                    store, &(WriterOptions){"a", "x", .limits = &limits, .patient = patient}, error)
              : NULL;
    if (!writer || !describe(store, writer, error))
        return false;
    Moment pinned_moment = {0};
    Promise promise = {0};
    bool was_paused = false;
    for (unsigned step = 0; step < STEPS; step++) {
        if (!append_step(writer, step, error) || !writer_commit(writer, error))
            return false;
        pinned_moment = step == PINNED_STEP ? writer_now(writer) : pinned_moment;
        was_paused |= writer_is_paused(writer, &(GapReason){0});
        promise.pinned |= step == PINNING_STEP && !was_paused &&
                          pin(store, writer_capture(writer), pinned_moment, NULL);
        promise.steps = was_paused ? promise.steps : step + 1;
        promise.changes = count_changes();
        g_array_append_val(promises, promise);
    }
    if (!writer_finish(writer, error))
        return false;
    g_array_append_vals(promises, &(Promise){count_changes(), STEPS, promise.pinned}, 1);
    return true;
}

static bool holds(Store *store, const CaptureInfo *capture, const StreamInfo *stream,
                  uint64_t offset)
{
    ChunkInfo chunk;
    assert_succeeds(store_find_chunk(store, stream, offset, &chunk, &error));
    if (!chunk.size || chunk.offset > offset)
        return false;
    g_autoptr(GBytes) bytes = NULL;
    assert_succeeds(bytes = store_read_chunk(store, capture, &chunk, &error));
    assert_memory_equal(g_bytes_get_data(bytes, NULL), noise + chunk.offset + stream->id - 1,
                        chunk.size);
    return true;
}

static unsigned count_marks(Store *store, const StreamInfo *stream, uint64_t offset,
                            GapReason reason)
{
    g_autoptr(GArray) marks = g_array_new(false, false, sizeof(Mark));
    assert_succeeds(store_marks(store, stream, offset, offset + 1, marks, &error));
    unsigned count = 0;
    for (unsigned i = 0; i < marks->len; i++)
        count += g_array_index(marks, Mark, i).reason == reason;
    return count;
}

static void check_stream(Store *store, const CaptureInfo *capture, const StreamInfo *stream,
                         Promise promise)
{
    assert_in_range(stream->end, promise.steps * STEP_SIZE, STEPS * STEP_SIZE);
    for (unsigned step = 0; step * STEP_SIZE < stream->end; step++) {
        bool is_due = (step + NEWEST_KEPT) * STEP_SIZE >= stream->end ||
                      (promise.pinned && step == PINNED_STEP);
        if (!holds(store, capture, stream, (uint64_t)step * STEP_SIZE) && is_due)
            fail_msg("step %u is lost", step);
    }
    if (stream->end > GAP_STEP * STEP_SIZE)
        assert_int_equal(count_marks(store, stream, GAP_STEP * STEP_SIZE, GAP_HOST_OVERRUN), 1);
    assert_int_equal(count_marks(store, stream, stream->end, GAP_RECORDER_LOST) +
                         count_marks(store, stream, stream->end, GAP_SOURCE_LOST),
                     1);
    g_auto(TargetSpan) span = {0};
    assert_succeeds(store_target_span(store, capture, stream, stream->end - 1, &span, &error));
    g_autoptr(GBytes) image = NULL;
    assert_succeeds(image = store_get_image(store, span.texts[0], &error));
}

static void check_whole(Store *store, Promise promise)
{
    g_autoptr(CaptureInfo) capture = store_find_capture(store, "a", NULL);
    g_autoptr(GPtrArray) streams = store_streams(store, capture, NULL);
    assert_true(!promise.steps || streams->len == 3);
    for (unsigned i = 0; i + 1 < streams->len; i++)
        check_stream(store, capture, streams->pdata[i], promise);
    assert_true(holds(store, capture, streams->pdata[streams->len - 1], 0));
    g_auto(Verdict) verdict = {0};
    assert_succeeds(store_verify(store, &verdict, &error));
    if (verdict.problems->len)
        check_failed(verdict.problems->pdata[0]);
}

/* The store opens by itself, keeps its promises, marks the gap and takes more trace. */
static void check_recovery(const char *directory, Promise promise)
{
    g_autoptr(Store) store = NULL;
    g_autoptr(Writer) writer = NULL;
    assert_succeeds(store = store_open_or_create(directory, &error));
    assert_succeeds(writer =
                        writer_open(store, &(WriterOptions){"a", "x", .limits = &limits}, &error));
    assert_succeeds(writer_break(writer, &error));
    writer_arrive(writer, 100, g_get_monotonic_time(), g_get_real_time());
    assert_succeeds(writer_append(writer, "", 3, noise + 2, 100, &error));
    assert_succeeds(writer_finish(writer, &error));
    check_whole(store, promise);
}

static void check_rebuilt(const char *directory, Promise promise)
{
    assert_succeeds(store_reindex(directory, &(Rebuilt){0}, &error));
    g_autoptr(Store) store = store_open(directory, NULL);
    check_whole(store, promise);
}

static Promise promise_after(const GArray *promises, unsigned changes)
{
    Promise latest = {0};
    for (unsigned i = 0;
         i < promises->len && g_array_index(promises, Promise, i).changes <= changes; i++)
        latest = g_array_index(promises, Promise, i);
    return latest;
}

static void a_power_cut_at_any_operation_loses_nothing_committed(void **state)
{
    g_autoptr(GArray) promises = g_array_new(false, false, sizeof(Promise));
    fragile_disk_start(*state);
    assert_succeeds(record(*state, false, promises, fragile_disk_count, &error));
    fragile_disk_stop();
    {
        g_autoptr(Store) store = store_open(*state, NULL);
        g_autoptr(CaptureInfo) capture = store_find_capture(store, "a", NULL);
        assert_in_range(capture->bytes, 1, (STEPS - 2) * 2 * STEP_SIZE); /* retention took part */
        assert_true(promise_after(promises, UINT_MAX).pinned);
    }
    g_autofree char *directory = g_build_filename(*state, "cut", NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    /* Many cuts leave the same. Backwards, each state is held to the most that was promised of it.
     */
    for (unsigned count = fragile_disk_count() + 1; count-- > 0;) {
        for (Survival survival = 0; survival < SURVIVAL_COUNT; survival++) {
            if (count % case_stride() || !fragile_disk_cut(count, survival, seen, directory))
                continue;
            check_recovery(directory, promise_after(promises, count));
            if (survival == count % SURVIVAL_COUNT)
                check_rebuilt(directory, promise_after(promises, count));
            remove_tree(directory);
        }
    }
    print_message("# %u operations, %u states\n", fragile_disk_count(), g_hash_table_size(seen));
    fragile_disk_forget();
}

static atomic_uint changes_seen;
static unsigned failing_change;

/* SQLite writes pages in long runs, and to us any one of a run fails as the first does. */
static bool goes_on_with_pages(const Change *change)
{
    static _Thread_local unsigned previous_file;
    unsigned file = change->kind == CHANGE_WRITE && strstr(change->path, "/index.")
                        ? g_str_hash(change->path)
                        : 0;
    bool goes_on = file && file == previous_file;
    previous_file = file;
    return goes_on;
}

static int fail_one(const Change *change)
{
    if (goes_on_with_pages(change))
        return 0;
    bool fails = changes_seen++ == failing_change;
    return !fails ? 0 : change->kind == CHANGE_WRITE && failing_change / 2 % 2 ? ENOSPC : EIO;
}

static unsigned count_seen(void)
{
    return changes_seen;
}

static void fail_each_operation(const char *root, bool patient)
{
    g_autofree char *directory = g_build_filename(root, "store", NULL);
    unsigned completed = 0;
    for (failing_change = 0; failing_change <= changes_seen; failing_change += case_stride()) {
        g_autoptr(GArray) promises = g_array_new(false, false, sizeof(Promise));
        g_autoptr(GError) failure = NULL;
        changes_seen = 0;
        disk_set_gate(fail_one);
        completed += record(directory, patient, promises, count_seen, &failure);
        disk_set_gate(NULL);
        if (failure)
            check_message(failure, "; ");
        check_recovery(directory, promise_after(promises, UINT_MAX));
        remove_tree(directory);
        changes_seen += failure ? case_stride() : 0; /* there may be more than it came to */
    }
    if (patient) /* all but those at its start and end */
        assert_true(completed > failing_change / case_stride() * 3 / 4);
}

static void a_failed_operation_is_reported_and_harms_nothing(void **state)
{
    fail_each_operation(*state, false);
}

static void a_patient_writer_tries_a_failed_operation_again(void **state)
{
    fail_each_operation(*state, true);
}

int main(void)
{
    g_setenv("TMPDIR", "/dev/shm", true); /* syncs are modelled, and real ones would take minutes */
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = g_rand_int(random);
    const struct CMUnitTest tests[] = {
        scratch_test(a_power_cut_at_any_operation_loses_nothing_committed),
        scratch_test(a_failed_operation_is_reported_and_harms_nothing),
        scratch_test(a_patient_writer_tries_a_failed_operation_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
