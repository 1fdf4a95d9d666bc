/* Arm's snapshot directory: INI files that describe cores and trace sources, code, and framed
 * trace. */
#include <errno.h>
#include <stdio.h>

#include "analysis/exports/undecoded.h"
#include "base/log.h"
#include "capture/tpiu/frame.h"
#include "decode/target/unit_types.h"

enum {
    UNFRAMED_ID = 0x10, /* for a stream of ID 0, which a frame cannot carry */
};

typedef struct Snapshot {
    const char *directory;
    GString *devices;
    GString *buffer_names;
    GString *buffers;
    GString *source_buffers;
    GString *core_sources;
    GHashTable *files; /* the names of the dumps written, which cores share */
} Snapshot;

typedef struct Framer {
    FILE *file;
    const char *path;
    unsigned id;
    uint8_t bytes[FRAME_SIZE - 2];
    unsigned count;
} Framer;

static bool save(const Snapshot *snapshot, const char *name, const void *bytes, size_t size,
                 GError **error)
{
    g_autofree char *path = g_build_filename(snapshot->directory, name, NULL);
    return g_file_set_contents_full(path, bytes, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0666,
                                    error);
}

static bool save_device(Snapshot *snapshot, const char *name, const GString *text, GError **error)
{
    g_autofree char *file = g_strconcat(name, ".ini", NULL);
    g_string_append_printf(snapshot->devices, "%s=%s\n", name, file);
    return save(snapshot, file, text->str, text->len, error);
}

/* Every frame names the ID. One that is not full changes to padding after its last byte. */
static bool flush_frame(Framer *framer, GError **error)
{
    uint8_t frame[FRAME_SIZE] = {framer->id << 1 | 1};
    uint8_t *flags = &frame[FRAME_SIZE - 1];
    unsigned end = 1 + framer->count;
    memcpy(frame + 1, framer->bytes, framer->count);
    for (unsigned at = 2; at < end; at += 2) {
        *flags |= (frame[at] & 1) << at / 2;
        frame[at] &= ~1U;
    }
    if (end % 2 == 0) {
        frame[end] = ID_PADDING << 1 | 1;
    } else if (end < FRAME_SIZE - 1) {
        /* Only an even byte can change the ID, so the change goes first, and is marked as late. */
        frame[end] = framer->bytes[framer->count - 1];
        frame[end - 1] = ID_PADDING << 1 | 1;
        *flags |= 1U << (end - 1) / 2;
    }
    framer->count = 0;
    return fwrite(frame, sizeof frame, 1, framer->file) == 1 ||
           error_errno(error, errno, "%s", framer->path);
}

static bool frame_bytes(void *context, const void *bytes, size_t size, GError **error)
{
    Framer *framer = context;
    for (size_t i = 0; i < size; i++) {
        framer->bytes[framer->count++] = ((const uint8_t *)bytes)[i];
        if (framer->count == sizeof framer->bytes && !flush_frame(framer, error))
            return false;
    }
    return true;
}

static bool append_trace(const Snapshot *snapshot, Trace *trace, const Extent *extent,
                         unsigned buffer, unsigned id, GError **error)
{
    g_autofree char *path = g_strdup_printf("%s/buffer_%u.bin", snapshot->directory, buffer);
    Framer framer = {fopen(path, "ae"), path, id, .count = 0};
    if (!framer.file)
        return error_errno(error, errno, "%s", path);
    bool written = export_bytes(trace, extent->setup->stream, extent->from, extent->to,
                                &(Output){frame_bytes, &framer}, error) &&
                   (!framer.count || flush_frame(&framer, error));
    return (fclose(framer.file) == 0 || !written || error_errno(error, errno, "%s", path)) &&
           written;
}

static int compare_segments(const void *left, const void *right)
{
    uint64_t a = ((const ImageSegment *)left)->address;
    uint64_t b = ((const ImageSegment *)right)->address;
    return (a > b) - (a < b);
}

static bool describe_dump(Snapshot *snapshot, const ImageSpec *spec, uint64_t address,
                          const GByteArray *bytes, GString *text, GError **error)
{
    g_autofree char *hash = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes->data, bytes->len);
    char *name = g_strdup_printf("code_%.16s.bin", hash);
    g_string_append_printf(text, "\n[dump%zu]\nfile=%s\naddress=0x%" PRIx64 "\nlength=0x%x\n",
                           text->len, name, address, bytes->len);
    if (spec->space && g_regex_match_simple("^\\w+\\z", spec->space, G_REGEX_RAW, 0))
        g_string_append_printf(text, "space=%s\n", spec->space);
    return !g_hash_table_add(snapshot->files, name) ||
           save(snapshot, name, bytes->data, bytes->len, error);
}

/* OpenCSD reads four bytes at a time from one dump, so near segments are joined and ends padded. */
static bool describe_image(Snapshot *snapshot, const ImageSpec *spec, GString *text, GError **error)
{
    const uint8_t padding[2] = {0};
    g_autoptr(GArray) segments = g_array_copy(spec->image->segments);
    for (unsigned i = segments->len; i-- > 0;)
        if (g_array_index(segments, ImageSegment, i).kind == SEGMENT_LOAD_COPY)
            g_array_remove_index(segments, i);
    g_array_sort(segments, compare_segments);
    const ImageSegment *next = (const ImageSegment *)segments->data;
    for (unsigned left = segments->len; left;) {
        uint64_t address = next->address;
        g_autoptr(GByteArray) bytes = g_byte_array_new();
        for (; left && next->address - address <= bytes->len + sizeof padding; next++, left--) {
            uint64_t start = next->address - address;
            g_byte_array_append(bytes, padding, start - MIN(start, bytes->len));
            uint64_t known = MIN(bytes->len - start, next->size);
            g_byte_array_append(bytes, next->bytes + known, next->size - known);
        }
        g_byte_array_append(bytes, padding, spec->format == IMAGE_RAW ? 0 : sizeof padding);
        if (!describe_dump(snapshot, spec, address, bytes, text, error))
            return false;
    }
    return true;
}

static bool has_own_dumps(const Target *target, const char *cpu)
{
    for (unsigned i = 0; cpu && i < target->images->len; i++)
        if (g_strcmp0(((const ImageSpec *)target->images->pdata[i])->cpu, cpu) == 0)
            return true;
    return false;
}

static bool save_core(Snapshot *snapshot, const Setup *setup, const char *name, GError **error)
{
    static const char *const profiles[] = {[PROFILE_A] = "A", [PROFILE_R] = "R", [PROFILE_M] = "M"};
    const char *protocol = setup->unit.protocol->name;
    Profile profile = unit_profile(&setup->unit);
    bool is_v7 =
        profile != PROFILE_A || g_str_equal(protocol, "etmv3") || g_str_equal(protocol, "ptm");
    g_autofree char *type = g_str_equal(protocol, "ete")
                                ? g_strdup("ARM-AA64")
                                : g_strdup_printf("ARMv%d-%s", is_v7 ? 7 : 8, profiles[profile]);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "[device]\nname=%s\nclass=core\ntype=%s\n", name, type);

    const Target *target = setup->target;
    const UnitSpec *unit = target_find_unit(target, setup->stream->buffer, setup->stream->id);
    const char *cpu = unit && has_own_dumps(target, unit->cpu) ? unit->cpu : NULL;
    for (unsigned i = 0; i < target->images->len; i++) {
        const ImageSpec *spec = target->images->pdata[i];
        if (spec->binding.known)
            log_notice("%s: a snapshot cannot bind code to a context, so all contexts see it",
                       spec->name);
        if ((!cpu || !spec->cpu || g_str_equal(cpu, spec->cpu)) &&
            !describe_image(snapshot, spec, text, error))
            return false;
    }
    return save_device(snapshot, name, text, error);
}

static bool save_source(Snapshot *snapshot, const Setup *setup, unsigned index, unsigned buffer,
                        unsigned id, GError **error)
{
    const UnitType *type = unit_type_of(setup->unit.protocol->name);
    if (!type)
        return error_usage(error,
                           "--format snapshot: it cannot hold %s; choose other streams with --id",
                           setup->unit.protocol->name);
    g_autofree char *name = g_strdup_printf("source_%u", index);
    g_autofree char *core = g_strdup_printf("cpu_%u", index);
    uint32_t others =
        type->id_shift ? unit_register(&setup->unit, type->id_register) & ~(0x7FU << type->id_shift)
                       : 0;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "[device]\nname=%s\nclass=trace_source\ntype=%s\n\n[regs]\n%s=0x%08X\n",
                    name, type->type, type->id_register, others | id << type->id_shift);
    for (const char *const *each = type->registers; *each; each++)
        g_string_append_printf(text, "%s=0x%08X\n", *each, unit_register(&setup->unit, *each));
    g_string_append_printf(snapshot->source_buffers, "%s=buffer_%u\n", name, buffer);
    if (*type->registers)
        g_string_append_printf(snapshot->core_sources, "%s=%s\n", core, name);
    return save_device(snapshot, name, text, error) &&
           (!*type->registers || save_core(snapshot, setup, core, error));
}

static bool save_streams(Snapshot *snapshot, Trace *trace, const GPtrArray *streams,
                         const Period *period, GError **error)
{
    const char *buffer_name = NULL;
    unsigned buffer = 0;
    for (unsigned i = 0; i < streams->len; i++) {
        const StreamInfo *stream = streams->pdata[i];
        Extent extent;
        if (!export_extent(trace, stream, period, &extent, error))
            return false;
        if (!extent.setup->unit.protocol || extent.from == extent.to)
            continue;
        g_autofree char *name = stream_name(stream);
        if (extent.setup->end < extent.to)
            return error_usage(
                error,
                "%s: its firmware changes at offset %" PRIu64
                ", and a snapshot holds one; export each side with --id, --from and --to",
                name, extent.setup->end);
        if (g_strcmp0(buffer_name, stream->buffer) != 0) {
            buffer_name = stream->buffer;
            buffer++;
            g_string_append_printf(snapshot->buffer_names, "%sbuffer_%u", buffer > 1 ? "," : "",
                                   buffer);
            g_string_append_printf(
                snapshot->buffers,
                "[buffer_%u]\nname=buffer_%u\nfile=buffer_%u.bin\nformat=coresight\n\n", buffer,
                buffer, buffer);
        }
        unsigned id = stream->id ? (unsigned)stream->id : UNFRAMED_ID;
        if (!save_source(snapshot, extent.setup, i, buffer, id, error) ||
            !append_trace(snapshot, trace, &extent, buffer, id, error))
            return false;
    }
    return buffer ||
           error_fail(
               error,
               "%s: no stream with a known protocol has bytes in that range; see tracekeep list",
               trace->name);
}

bool export_snapshot(Trace *trace, const StreamChoice *choice, const Period *period,
                     const char *directory, GError **error)
{
    g_autoptr(GPtrArray) streams = choose_streams(trace, choice, error);
    if (!streams ||
        (g_mkdir_with_parents(directory, 0700) != 0 && !error_errno(error, errno, "%s", directory)))
        return false;
    g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
    if (!listing || g_dir_read_name(listing))
        return error_fail(error, "%s: it is not empty; name a new directory", directory);

    g_autoptr(GString) top =
        g_string_new("[snapshot]\nversion=1.0\n\n[trace]\nmetadata=trace.ini\n\n[device_list]\n");
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) buffers = g_string_new(NULL);
    g_autoptr(GString) sources = g_string_new(NULL);
    g_autoptr(GString) cores = g_string_new(NULL);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Snapshot snapshot = {directory, top, names, buffers, sources, cores, files};
    if (!save_streams(&snapshot, trace, streams, period, error))
        return false;
    g_autofree char *metadata = g_strdup_printf(
        "[trace_buffers]\nbuffers=%s\n\n%s[source_buffers]\n%s\n[core_trace_sources]\n%s",
        names->str, buffers->str, sources->str, cores->str);
    return save(&snapshot, "trace.ini", metadata, strlen(metadata), error) &&
           save(&snapshot, "snapshot.ini", top->str, top->len, error);
}
