#include "recorder/import.h"

#include "base/ini.h"
#include "base/log.h"
#include "capture/tpiu/tmc.h"
#include "recorder/description.h"
#include "recorder/id_filter.h"
#include "recorder/intake.h"
#include "recorder/perf/perf.h"
#include "recorder/port_note.h"
#include "recorder/snapshot.h"
#include "recorder/spool.h"
#include "storage/bundle.h"

typedef struct Import Import;
struct Import {
    const ImportOptions *options;
    Target *target;
    GArray *buffers;
    Perf *perf;
    char *symfs;
    Target *described; /* what a snapshot or perf.data says, before corrections */
    IdFilter *filter;
    LogicFormat *logic; /* of a logic capture */
    json_t *port;       /* how its one buffer was read, or NULL */

    /* Makes the destination, when there first is something to put in it. */
    bool (*begin)(Import *import, GError **error);
    Destination destination;
    const char *store_directory;
    const char *name;
    Store *store;
    Writer *writer;
    Trace *trace;
};

static void import_clear(Import *import)
{
    g_clear_pointer(&import->trace, trace_free);
    g_clear_pointer(&import->writer, writer_free);
    g_clear_pointer(&import->store, store_close);
    g_clear_pointer(&import->target, target_free);
    g_clear_pointer(&import->logic, logic_format_free);
    g_clear_pointer(&import->buffers, g_array_unref);
    g_clear_pointer(&import->perf, perf_free);
    g_free(import->symfs);
    json_decref(import->port);
    g_clear_pointer(&import->described, target_free);
    g_clear_pointer(&import->filter, id_filter_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Import, import_clear)

static bool keep_chosen_buffer(Import *import, GError **error)
{
    const char *chosen = import->options->buffer;
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = import->buffers->len; chosen && i-- > 0;) {
        const char *name = g_array_index(import->buffers, TraceBuffer, i).name;
        g_string_prepend(g_string_prepend(names, name), " ");
        if (!same_word(name, chosen))
            g_array_remove_index(import->buffers, i);
    }
    return import->buffers->len ||
           error_fail(error, "%s: no buffer '%s'; choose --buffer from:%s", import->options->path,
                      chosen ? chosen : "", names->str);
}

bool import_is_container(const char *path)
{
    g_autofree char *perf_path = perf_file_find(path);
    return perf_path || g_file_test(path, G_FILE_TEST_IS_DIR);
}

static bool plan_perf(Import *import, const char *path, GError **error)
{
    const ImportOptions *options = import->options;
    if (options->framing != FRAMING_AUTO)
        return error_usage(error, "%s: a perf.data says how it is framed; leave out --framing",
                           path);
    if (options->symfs && !g_file_test(options->symfs, G_FILE_TEST_IS_DIR))
        return error_fail(error, "--symfs %s: no such directory; name a copy of the target's root",
                          options->symfs);
    import->symfs = options->is_confined ? g_path_get_dirname(path) : g_strdup(options->symfs);
    import->perf = perf_open(path, import->symfs, options->target, import->target, error);
    if (!import->perf)
        return false;
    for (unsigned i = 0; i < import->target->units->len; i++) {
        TraceBuffer cpu = {.name = g_strdup(((UnitSpec *)import->target->units->pdata[i])->buffer)};
        g_array_append_val(import->buffers, cpu);
    }
    import->described = target_copy(import->target);

    /* The given images are in the target already, at their places. */
    g_autoptr(Target) corrections = target_copy(options->target);
    g_ptr_array_set_size(corrections->images, 0);
    target_override(import->target, corrections);
    return keep_chosen_buffer(import, error);
}

/* Only a file as a whole tells the breaks of an on-chip buffer from the idling of a port. */
static void recognise_dumps(Import *import)
{
    for (unsigned i = 0; i < import->buffers->len; i++) {
        TraceBuffer *buffer = &g_array_index(import->buffers, TraceBuffer, i);
        if ((buffer->framing == FRAMING_AUTO || buffer->starts_aligned) && buffer->paths[0] &&
            tmc_is_dump(buffer->paths[0])) {
            buffer->framing = FRAMING_TMC;
            log_notice("%s: detected --framing tmc", buffer->paths[0]);
        }
    }
}

static bool plan(Import *import, GError **error)
{
    const ImportOptions *options = import->options;
    import->target = target_new();
    import->buffers = trace_buffers_new();
    if (bundle_recognize(options->path))
        return error_fail(error, "%s: it is a bundle; make a capture of it with tracekeep import",
                          options->path);
    g_autofree char *perf_path = perf_file_find(options->path);
    if (perf_path)
        return plan_perf(import, perf_path, error);
    if (options->symfs)
        return error_usage(error, "%s: only a perf.data has mapped files; leave out --symfs",
                           options->path);
    if (g_file_test(options->path, G_FILE_TEST_IS_DIR)) {
        if (!snapshot_read(options->path, options->is_confined, import->target, import->buffers,
                           error) ||
            !keep_chosen_buffer(import, error))
            return false;
        import->described = target_copy(import->target);
    } else if (options->buffer) {
        return error_usage(error, "%s: only a snapshot has buffers; leave out --buffer",
                           options->path);
    } else {
        TraceBuffer whole = {g_strdup(""), g_strdupv((char *[]){(char *)options->path, NULL}),
                             FRAMING_AUTO, false};
        g_array_append_val(import->buffers, whole);
    }
    if (options->framing == FRAMING_AUTO && !options->wiring.port)
        recognise_dumps(import);
    target_override(import->target, options->target);
    return true;
}

static bool open_destination(Import *import, GError **error)
{
    if (!import->begin(import, error))
        return false;
    if (import->described)
        import->filter =
            id_filter_new(import->described, import->options->target, &import->destination);
    return true;
}

/* The options are checked before anything is stored. */
static bool take_format(Import *import, const LogicFormat *logic, GError **error)
{
    if (logic && !import->logic) {
        import->logic = logic_format_copy(logic);
        import->target->samples = logic_format_to_text(logic);
    }
    return wiring_parse(&import->options->wiring, logic, &WIRING_NOT_KNOWN, error);
}

static bool take_data(Import *import, const TraceBuffer *buffer, Intake **intake,
                      const Delivery *delivery, GError **error)
{
    if (!*intake && delivery->kind == DELIVERY_DATA && delivery->size >= strlen(PERF_MAGIC) &&
        memcmp(delivery->bytes, PERF_MAGIC, strlen(PERF_MAGIC)) == 0)
        return error_fail(error, "%s: a perf.data is not read from a pipe; save it to a file",
                          import->options->path);
    if (!*intake && delivery->kind == DELIVERY_DATA && !import->logic &&
        source_starts_logic_file(delivery->bytes, delivery->size))
        return error_fail(error, "%s: a logic capture cannot be read from a pipe; save it first",
                          import->options->path);
    if (!import->destination.context && !open_destination(import, error))
        return false;
    Framing given = import->options->framing;
    if (!*intake)
        *intake = intake_new(&(IntakeOptions){import->options->path, buffer->name,
                                              given != FRAMING_AUTO ? given : buffer->framing,
                                              buffer->starts_aligned, import->target,
                                              import->options->wiring, import->logic, false},
                             &import->destination, error);
    return *intake && intake_deliver(*intake, delivery, error);
}

/* A failure to read goes to "unreadable"; one to store goes to "error" and gives false. */
static bool read_file(Import *import, const TraceBuffer *buffer, const char *path, Intake **intake,
                      GError **unreadable, GError **error)
{
    g_autofree char *spec = g_strconcat("file:", path, NULL);
    Source *source = source_new(spec, error);
    if (!source)
        return false;
    g_autoptr(Reader) reader = reader_start(source, false);
    const TraceReader *waiting = &import->options->reader;
    for (Delivery delivery = {0}; delivery.kind != DELIVERY_END;) {
        if (waiting->has_gone && waiting->has_gone(waiting->context))
            return error_fail(error, "%s: the import was abandoned; start it again", path);
        reader_take(reader, g_get_monotonic_time() + G_USEC_PER_SEC, &delivery);
        if (delivery.kind == DELIVERY_DISCONNECTED && delivery.error)
            *unreadable = g_error_copy(delivery.error);
        if (delivery.kind == DELIVERY_CONNECTED && !take_format(import, delivery.logic, error))
            return false;
        if ((delivery.kind == DELIVERY_DATA || delivery.kind == DELIVERY_GAP) &&
            !take_data(import, buffer, intake, &delivery, error))
            return false;
    }
    return true;
}

/* One buffer that cannot be read does not stop a snapshot's others. */
static bool read_buffers(Import *import, GError **error)
{
    g_autoptr(GError) unreadable = NULL;
    for (unsigned i = 0; i < import->buffers->len; i++) {
        const TraceBuffer *buffer = &g_array_index(import->buffers, TraceBuffer, i);
        g_autoptr(Intake) intake = NULL;
        if (unreadable)
            log_notice("%s", unreadable->message);
        g_clear_error(&unreadable);
        for (char **path = buffer->paths; *path && !unreadable; path++)
            if (!read_file(import, buffer, *path, &intake, &unreadable, error))
                return false;
        if (intake && !intake_finish(intake, error))
            return false;
        if (intake && import->buffers->len == 1)
            import->port = port_note_of(intake);
    }
    if (unreadable && (!import->destination.context || import->buffers->len == 1))
        return error_fail(error, "%s", unreadable->message);
    if (unreadable)
        log_notice("%s", unreadable->message);
    return import->destination.context ||
           error_fail(error, "%s: it names no trace file; check its trace.ini",
                      import->options->path);
}

static bool read_all(Import *import, GError **error)
{
    bool read = import->perf ? open_destination(import, error) &&
                                   perf_read_trace(import->perf, import->options->buffer,
                                                   &import->destination, error)
                             : read_buffers(import, error);
    if (import->filter)
        id_filter_report(import->filter, import->options->path);
    return read;
}

static bool begin_capture(Import *import, GError **error)
{
    import->store = store_open_or_create(import->store_directory, error);
    if (!import->store)
        return false;
    g_autofree char *source = import->options->source
                                  ? g_strdup(import->options->source)
                                  : g_strconcat("file:", import->options->path, NULL);
    Writer *writer = import->writer =
        writer_open(import->store, &(WriterOptions){.name = import->name, .source = source}, error);
    if (!writer)
        return false;
    import->destination = writer_destination(writer);
    return writer_break(writer, error) &&
           describe_capture(import->store, writer, import->target, error);
}

bool import_to_store(const ImportOptions *options, const char *store_directory, const char *name,
                     GError **error)
{
    g_auto(Import) import = {options, .begin = begin_capture, .store_directory = store_directory,
                             .name = name};
    bool read = capture_name_check(name, error) && plan(&import, error) && read_all(&import, error);
    if (!import.writer || !writer_finish(import.writer, read ? error : NULL) || !read)
        return false;
    port_note_save(import.store, writer_capture(import.writer), import.port);
    return true;
}

static bool begin_spool(Import *import, GError **error G_GNUC_UNUSED)
{
    import->trace = spool_new(import->options->path, import->target, &import->destination);
    return true;
}

Trace *import_to_trace(const ImportOptions *options, GError **error)
{
    g_auto(Import) import = {options, .begin = begin_spool};
    if (!plan(&import, error) || !read_all(&import, error))
        return NULL;
    return g_steal_pointer(&import.trace);
}
