#include "analysis/report/split.h"

enum {
    HELD_TEXT_LIMIT =
        16 << 20, /* past it a worker waits for its turn, and then writes as it goes */
};

/* All that one job hands on to the next. */
typedef struct Handover {
    GBytes *decoder;
    PrinterMemory printer;
} Handover;

typedef struct Split {
    Trace *trace;
    const Setup *setup;
    const SplitOptions *options;
    uint64_t from;
    uint64_t end;

    GMutex lock;
    GCond turn_changed;
    uint64_t next_job;
    uint64_t next_begin;
    uint64_t turn;
    GError *failure;

    /* These belong to the worker whose turn it is. */
    Handover handover;
    Printer *total;
    SplitOutcome *outcome;
} Split;

typedef struct Worker {
    Split *split;
    Walk walk;
    Printer printer;
    uint64_t job;
    bool running_up;
    Handover assumed;
    bool has_turn;
    bool assumed_rightly;
    GError *failure;
} Worker;

static void hand_over(Worker *worker, Handover *handover)
{
    g_clear_pointer(&handover->decoder, g_bytes_unref);
    *handover = (Handover){decoder_save(worker->walk.decoder), worker->printer.memory};
}

/* Returns whether the worker's output so far is right, and so may be written. */
static bool await_turn(Worker *worker)
{
    Split *split = worker->split;
    if (worker->has_turn)
        return worker->assumed_rightly;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&split->lock);
    while (split->turn != worker->job && !split->failure)
        g_cond_wait(&split->turn_changed, &split->lock);
    worker->has_turn = !split->failure;
    worker->assumed_rightly =
        worker->has_turn &&
        (worker->job == 0 ||
         (g_bytes_equal(worker->assumed.decoder, split->handover.decoder) &&
          printer_memory_equal(&worker->assumed.printer, &split->handover.printer)));
    return worker->assumed_rightly;
}

static bool on_events(void *context, const Event *events, size_t count)
{
    Worker *worker = context;
    Printer *printer = &worker->printer;
    size_t early = worker->running_up ? count : 0;
    while (early < count && events[early].offset < worker->split->from)
        early++;
    if (early) {
        printer_skip(printer, events, early);
        printer->memory.last_range = worker->job ? printer->memory.last_range : (Event){0};
        printer_resume(printer, worker->split->setup);
    }
    while (count > early &&
           events[count - 1].offset >= walk_limit(worker->split->setup, printer->filter->to))
        count--;
    printer_add(printer, events + early, count - early);
    return printer->text->len < HELD_TEXT_LIMIT ||
           (await_turn(worker) &&
            printer_write(printer, worker->split->options->output, &worker->failure));
}

static bool decode_job(Worker *worker, uint64_t end, GError **error)
{
    g_string_truncate(worker->printer.text, 0);
    worker->printer.tally = (Tally){0};
    printer_resume(&worker->printer, worker->split->setup);
    if (!walk_to(&worker->walk, end, error))
        return false;
    if (end == worker->split->end)
        walk_finish(&worker->walk);
    return true;
}

static bool run_up(Worker *worker, uint64_t begin, GError **error)
{
    worker->printer.memory = (PrinterMemory){0};
    worker->running_up = true;
    bool arrived = walk_seek(&worker->walk, begin, error) && walk_to(&worker->walk, begin, error);
    worker->running_up = false;
    hand_over(worker, &worker->assumed);
    return arrived;
}

static bool do_job(Worker *worker, uint64_t begin, uint64_t end, GError **error)
{
    Split *split = worker->split;
    worker->has_turn = false;
    if (!run_up(worker, begin, error) || !decode_job(worker, end, error))
        return false;
    if (!await_turn(worker) && worker->has_turn) {
        decoder_restore(worker->walk.decoder, split->handover.decoder);
        worker->printer.memory = split->handover.printer;
        worker->walk.at = begin;
        worker->walk.stopped = false;
        worker->assumed_rightly = true;
        split->outcome->jobs_repeated++;
        if (!decode_job(worker, end, error))
            return false;
    }
    if (!worker->has_turn || worker->failure ||
        !printer_write(&worker->printer, split->options->output, error))
        return false;
    hand_over(worker, &split->handover);
    tally_merge(&split->total->tally, &worker->printer.tally);
    split->outcome->jobs++;
    split->outcome->segment.bytes_read += end - begin;
    split->outcome->segment.found_packet |= decoder_found_packet(worker->walk.decoder);
    return true;
}

static void *work(void *context)
{
    Split *split = context;
    Worker worker = {.split = split};
    GError *error = NULL;
    printer_init(&worker.printer, split->total->filter, split->total->format);
    bool going = walk_open(&worker.walk, split->trace, split->setup, on_events, &worker, &error);
    g_mutex_lock(&split->lock);
    while (going && !split->failure && split->next_begin < split->end) {
        uint64_t begin = split->next_begin;
        uint64_t end =
            trace_stride(split->trace, split->setup->stream, begin, split->options->job_size);
        split->next_begin = end = MIN(end, split->end);
        worker.job = split->next_job++;
        g_mutex_unlock(&split->lock);
        going = do_job(&worker, begin, end, &error);
        g_mutex_lock(&split->lock);
        split->turn += going;
        g_cond_broadcast(&split->turn_changed);
    }
    if (!going && !split->failure)
        split->failure = g_error_copy(error ? error : worker.failure);
    g_mutex_unlock(&split->lock);
    g_clear_error(&error);
    g_clear_error(&worker.failure);
    g_clear_pointer(&worker.assumed.decoder, g_bytes_unref);
    printer_clear(&worker.printer);
    walk_close(&worker.walk);
    return NULL;
}

bool split_decode(Trace *trace, const Setup *setup, Printer *printer, const SplitOptions *options,
                  SplitOutcome *outcome, GError **error)
{
    Split split = {trace,
                   setup,
                   options,
                   .from = MAX(printer->filter->from, setup->begin),
                   .end = walk_end_for(setup, printer->filter->to),
                   .total = printer,
                   .outcome = outcome};
    split.next_begin = split.from;
    uint64_t job_count = (split.end - split.from + options->job_size - 1) / options->job_size;
    g_mutex_init(&split.lock);
    g_cond_init(&split.turn_changed);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    while (threads->len + 1 < MIN(options->threads, job_count))
        g_ptr_array_add(threads, g_thread_new("decoding", work, &split));
    work(&split);
    for (unsigned i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    g_clear_pointer(&split.handover.decoder, g_bytes_unref);
    g_cond_clear(&split.turn_changed);
    g_mutex_clear(&split.lock);
    if (split.failure)
        g_propagate_error(error, split.failure);
    return !split.failure;
}
