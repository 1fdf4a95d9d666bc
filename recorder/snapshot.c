#include "recorder/snapshot.h"

#include "base/file.h"
#include "base/ini.h"
#include "base/log.h"
#include "base/number.h"
#include "decode/cursor.h"
#include "decode/target/cores.h"
#include "decode/target/unit_types.h"

enum {
    DEVICE_LIMIT = 4096,
    BUFFER_LIMIT = 1024,
    DUMP_LIMIT = 16384,
    KEY_LIMIT = 1 << 19, /* in the files of all devices */
    TRACE_KEY_LIMIT = 16384,
};

typedef struct Snapshot {
    const char *directory;
    bool is_confined;
    Target *target;
    GArray *buffers;
    Ini *trace;
    GPtrArray *devices; /* of Ini */
    GHashTable *named;  /* the first of them with each name, in lower case */
    GHashTable *dumps;  /* path to GBytes, since every core names the same files */
} Snapshot;

static void clear_buffer(void *pointer)
{
    TraceBuffer *buffer = pointer;
    g_free(buffer->name);
    g_strfreev(buffer->paths);
}

GArray *trace_buffers_new(void)
{
    GArray *buffers = g_array_new(false, false, sizeof(TraceBuffer));
    g_array_set_clear_func(buffers, clear_buffer);
    return buffers;
}

static bool starts_with_word(const char *text, const char *prefix)
{
    return g_ascii_strncasecmp(text, prefix, strlen(prefix)) == 0;
}

/* Debuggers on Windows write the separator their own way. */
static char *path_in(const Snapshot *snapshot, const char *name)
{
    g_autofree char *relative = g_strdelimit(g_strdup(name), "\\", '/');
    g_autofree char *rooted = g_canonicalize_filename(relative, "/");
    if (snapshot->is_confined)
        return g_build_filename(snapshot->directory, rooted, NULL);
    return g_path_is_absolute(relative) ? g_steal_pointer(&relative)
                                        : g_build_filename(snapshot->directory, relative, NULL);
}

static bool is_missing(const char *path, const char *consequence)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return false;
    log_notice("%s: the snapshot names it, but it is missing; %s", path, consequence);
    return true;
}

static const Ini *find_device(const Snapshot *snapshot, const char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    return g_hash_table_lookup(snapshot->named, key);
}

static bool check_count(const Ini *ini, unsigned count, unsigned limit, const char *things,
                        GError **error)
{
    return count <= limit ||
           error_fail(error, "%s: more than %u %s; split the snapshot", ini->path, limit, things);
}

static bool load_devices(Snapshot *snapshot, const Ini *top, GError **error)
{
    unsigned keys = 0;
    for (unsigned i = 0; i < top->entries->len; i++) {
        const IniEntry *entry = &g_array_index(top->entries, IniEntry, i);
        g_autofree char *path = path_in(snapshot, entry->value);
        if (!same_word(entry->section, "device_list") ||
            is_missing(path, "that device is left out"))
            continue;
        if (!check_count(top, snapshot->devices->len + 1, DEVICE_LIMIT, "devices", error))
            return false;
        Ini *device = ini_load(path, error);
        if (!device)
            return false;
        g_ptr_array_add(snapshot->devices, device);
        keys += device->entries->len;
        if (!check_count(top, keys, KEY_LIMIT, "keys in its devices", error) ||
            !ini_require(device, "device", "name", error))
            return false;
        const char *name = ini_get(device, "device", "name");
        if (!find_device(snapshot, name))
            g_hash_table_insert(snapshot->named, g_ascii_strdown(name, -1), device);
    }
    return true;
}

static bool read_buffer(Snapshot *snapshot, const char *section, GError **error)
{
    const char *name = ini_require(snapshot->trace, section, "name", error);
    const char *files = name ? ini_require(snapshot->trace, section, "file", error) : NULL;
    const char *format = files ? ini_require(snapshot->trace, section, "format", error) : NULL;
    if (!format ||
        !check_count(snapshot->trace, snapshot->buffers->len + 1, BUFFER_LIMIT, "buffers", error))
        return false;
    TraceBuffer buffer = {.starts_aligned = same_word(format, "coresight")};
    if (buffer.starts_aligned)
        buffer.framing = FRAMING_TPIU;
    else if (same_word(format, "source_data"))
        buffer.framing = FRAMING_NONE;
    else if (same_word(format, "dstream_coresight"))
        buffer.framing = FRAMING_DSTREAM;
    else
        return error_fail(
            error, "%s: [%s] has format '%s'; use coresight, source_data or dstream_coresight",
            snapshot->trace->path, section, format);

    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_auto(GStrv) names = g_strsplit(files, ",", 0);
    for (char **file = names; *file; file++) {
        g_autofree char *path = path_in(snapshot, g_strstrip(*file));
        /* A device or a pipe might never end. */
        if (**file && g_file_test(path, G_FILE_TEST_EXISTS) &&
            !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            log_notice("%s: not a regular file, so it is left out; save the trace to one", path);
        else if (**file)
            g_strv_builder_add(paths, path);
    }
    buffer.name = g_utf8_make_valid(name, -1);
    buffer.paths = g_strv_builder_end(paths);
    g_array_append_val(snapshot->buffers, buffer);
    return true;
}

static bool read_buffers(Snapshot *snapshot, GError **error)
{
    const char *list = ini_require(snapshot->trace, "trace_buffers", "buffers", error);
    g_auto(GStrv) sections = g_strsplit(list ? list : "", ",", 0);
    for (char **section = sections; *section; section++)
        if (*g_strstrip(*section) && !read_buffer(snapshot, *section, error))
            return false;
    return list != NULL;
}

static bool read_number(const Ini *ini, const char *key, const char *text, uint64_t *value,
                        GError **error)
{
    g_autofree char *what = g_strdup_printf("%s: %s", ini->path, key);
    if (!text || number_parse(what, text, UINT64_MAX, value, error))
        return true;
    if (error)
        (*error)->code = ERROR_FAILED; /* the fault is the file's, not the command line's */
    return false;
}

static bool read_registers(const Ini *device, UnitSpec *unit, GError **error)
{
    for (unsigned i = 0; i < device->entries->len; i++) {
        const IniEntry *entry = &g_array_index(device->entries, IniEntry, i);
        if (!same_word(entry->section, "regs"))
            continue;

        /* In "TRCIDR0(id:0x78)=1" the colon ended the key. */
        const char *equals = strchr(entry->value, '=');
        g_autofree char *name = g_strchomp(g_strndup(entry->key, strcspn(entry->key, "(")));
        uint64_t value = 0;
        if (!read_number(device, name, equals ? equals + 1 : entry->value, &value, error))
            return false;
        if (g_str_is_ascii(name))
            unit_spec_set_register(unit, name, value);
    }
    return true;
}

static const char *buffer_of(const Snapshot *snapshot, const char *source)
{
    const char *list = ini_get(snapshot->trace, "source_buffers", source);
    const GArray *entries = snapshot->trace->entries;
    for (unsigned i = 0; !list && i < entries->len; i++)
        if (same_word(g_array_index(entries, IniEntry, i).section, "source_buffers"))
            return NULL; /* other sources are listed, so this one wrote to no buffer */
    g_auto(GStrv) names = g_strsplit(list ? list : "", ",", 2);
    for (unsigned i = 0; i < snapshot->buffers->len; i++) {
        const char *name = g_array_index(snapshot->buffers, TraceBuffer, i).name;
        if (names[0] ? same_word(g_strstrip(names[0]), name) : snapshot->buffers->len == 1)
            return name;
    }
    if (names[0])
        log_notice("%s: source '%s' writes to '%s', which is no buffer's name; it is not decoded",
                   snapshot->trace->path, source, names[0]);
    return NULL;
}

static bool attach_core(const Snapshot *snapshot, const char *source, UnitSpec *unit,
                        GError **error)
{
    const GArray *entries = snapshot->trace->entries;
    for (unsigned i = 0; i < entries->len && !unit->cpu; i++) {
        const IniEntry *entry = &g_array_index(entries, IniEntry, i);
        const Ini *cpu =
            same_word(entry->section, "core_trace_sources") && same_word(entry->value, source)
                ? find_device(snapshot, entry->key)
                : NULL;
        const char *type = cpu ? ini_require(cpu, "device", "type", error) : NULL;
        if (cpu && !type)
            return false;
        if (!cpu)
            continue;
        const Core *core = core_find(type, NULL);
        if (!core)
            log_notice("%s: core '%s' is not known; name a like one with --core", cpu->path, type);
        unit->cpu = g_utf8_make_valid(ini_get(cpu, "device", "name"), -1);
        unit->core = core ? g_strdup(core->name) : NULL;
    }
    return true;
}

static bool read_source(Snapshot *snapshot, const Ini *device, GError **error)
{
    const char *name = ini_get(device, "device", "name");
    const char *buffer = buffer_of(snapshot, name);
    const char *type_name = ini_require(device, "device", "type", error);
    if (!type_name || !buffer)
        return type_name != NULL;
    const UnitType *type = unit_type_named(type_name);
    if (!type) {
        log_notice("%s: trace source type '%s' is not known; it is not decoded", device->path,
                   type_name);
        return true;
    }
    UnitSpec *unit = target_add_unit(snapshot->target, 0, type->protocol);
    unit->buffer = g_strdup(buffer);
    if (!read_registers(device, unit, error))
        return false;
    uint32_t id = GPOINTER_TO_UINT(g_hash_table_lookup(unit->registers, type->id_register));
    unit->id = bit_field(id, type->id_shift + 6, type->id_shift);
    return attach_core(snapshot, name, unit, error);
}

typedef enum DumpKey {
    DUMP_FILE,
    DUMP_SPACE,
    DUMP_ADDRESS,
    DUMP_OFFSET,
    DUMP_LENGTH,
    DUMP_KEY_COUNT,
} DumpKey;

static const char *const dump_keys[DUMP_KEY_COUNT] = {"file", "space", "address", "offset",
                                                      "length"};

static bool add_dump(Snapshot *snapshot, const Ini *device, const char *section,
                     const char *const *values, GError **error)
{
    if (!values[DUMP_FILE] || !values[DUMP_ADDRESS])
        return error_fail(error, "%s: [%s] lacks its file or address; add it", device->path,
                          section);
    uint64_t numbers[DUMP_KEY_COUNT] = {0};
    for (DumpKey key = DUMP_ADDRESS; key < DUMP_KEY_COUNT; key++)
        if (!read_number(device, dump_keys[key], values[key], &numbers[key], error))
            return false;

    g_autofree char *path = path_in(snapshot, values[DUMP_FILE]);
    if (!g_hash_table_contains(snapshot->dumps, path)) {
        g_autoptr(GError) problem = NULL;
        GBytes *loaded = is_missing(path, "the code in it will be a gap")
                             ? NULL
                             : file_load(path, IMAGE_SIZE_LIMIT, &problem);
        if (problem)
            log_notice("%s", problem->message);
        g_hash_table_insert(snapshot->dumps, g_strdup(path),
                            loaded ? loaded : g_bytes_new(NULL, 0));
    }
    GBytes *file = g_hash_table_lookup(snapshot->dumps, path);
    uint64_t offset = MIN(numbers[DUMP_OFFSET], g_bytes_get_size(file));
    uint64_t rest = g_bytes_get_size(file) - offset;
    uint64_t length = numbers[DUMP_LENGTH] ? MIN(numbers[DUMP_LENGTH], rest) : rest;
    if (g_bytes_get_size(file) && length < numbers[DUMP_LENGTH])
        log_notice("%s: shorter than %s says; the rest will be a gap", path, device->path);
    if (!length)
        return true;
    if (!check_count(device, snapshot->target->images->len + 1, DUMP_LIMIT, "memory dumps in all",
                     error))
        return false;
    g_autoptr(GBytes) content = g_bytes_new_from_bytes(file, offset, length);
    ImageSpec *spec =
        target_add_image(snapshot->target, IMAGE_RAW, values[DUMP_FILE], numbers[DUMP_ADDRESS]);
    spec->cpu = g_utf8_make_valid(ini_get(device, "device", "name"), -1);
    spec->space = values[DUMP_SPACE] ? g_utf8_make_valid(values[DUMP_SPACE], -1) : NULL;
    return image_spec_load(spec, content, error);
}

/* Dump sections may share a name, so a key that comes again starts the next one. */
static bool read_dumps(Snapshot *snapshot, const Ini *device, GError **error)
{
    const char *section = NULL;
    const char *values[DUMP_KEY_COUNT] = {0};
    for (unsigned i = 0; i < device->entries->len; i++) {
        const IniEntry *entry = &g_array_index(device->entries, IniEntry, i);
        DumpKey key = 0;
        while (key < DUMP_KEY_COUNT && !same_word(entry->key, dump_keys[key]))
            key++;
        if (!starts_with_word(entry->section, "dump") || key == DUMP_KEY_COUNT)
            continue;
        if (section && (values[key] || !same_word(section, entry->section))) {
            if (!add_dump(snapshot, device, section, values, error))
                return false;
            memset(values, 0, sizeof values);
        }
        section = entry->section;
        values[key] = entry->value;
    }
    return !section || add_dump(snapshot, device, section, values, error);
}

/* Such a source's bytes would be left undecoded with no word of why. */
static void notice_unknown_sources(const Snapshot *snapshot)
{
    const GArray *entries = snapshot->trace->entries;
    for (unsigned i = 0; i < entries->len; i++) {
        const IniEntry *entry = &g_array_index(entries, IniEntry, i);
        if (same_word(entry->section, "source_buffers") && !find_device(snapshot, entry->key))
            log_notice("%s:%d: source '%s' is no device's name; it is not decoded",
                       snapshot->trace->path, entry->line, entry->key);
    }
}

bool snapshot_read(const char *directory, bool is_confined, Target *target, GArray *buffers,
                   GError **error)
{
    g_autoptr(GPtrArray) devices = g_ptr_array_new_with_free_func((GDestroyNotify)ini_free);
    g_autoptr(GHashTable) dumps =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Snapshot snapshot = {directory, is_confined, target, buffers, NULL, devices, named, dumps};
    g_autofree char *top_path = path_in(&snapshot, "snapshot.ini");
    if (!g_file_test(top_path, G_FILE_TEST_EXISTS))
        return error_fail(error,
                          "%s: a directory with no snapshot.ini; name a snapshot or a trace file",
                          directory);
    g_autoptr(Ini) top = ini_load(top_path, error);
    const char *metadata = top ? ini_require(top, "trace", "metadata", error) : NULL;
    if (!metadata)
        return false;
    g_autofree char *trace_path = path_in(&snapshot, metadata);
    g_autoptr(Ini) trace = snapshot.trace = ini_load(trace_path, error);
    if (!trace || !check_count(trace, trace->entries->len, TRACE_KEY_LIMIT, "keys", error) ||
        !read_buffers(&snapshot, error) || !load_devices(&snapshot, top, error))
        return false;
    notice_unknown_sources(&snapshot);
    target->only_listed_units = target->from_snapshot = true;
    for (unsigned i = 0; i < devices->len; i++) {
        const Ini *device = devices->pdata[i];
        bool is_source = same_word(ini_get(device, "device", "class"), "trace_source");
        if (!(is_source ? read_source : read_dumps)(&snapshot, device, error))
            return false;
    }
    return true;
}
