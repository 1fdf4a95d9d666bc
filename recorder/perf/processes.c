#include "recorder/perf/processes.h"

#include <linux/perf_event.h>
#include <sys/mman.h>

#include "base/log.h"

enum {
    CHANGE_LIMIT = 1 << 18,
    PLACEMENT_LIMIT = 1 << 20, /* over all processes */
};

typedef enum ChangeKind {
    CHANGE_THREAD,
    CHANGE_FORK,
    CHANGE_EXEC,
    CHANGE_MAP,
} ChangeKind;

typedef struct Change {
    ChangeKind kind;
    uint64_t time;
    uint32_t pid;
    uint32_t tid;
    uint32_t parent;
    Mapping mapping;
} Change;

typedef struct Process {
    uint32_t pid;
    GHashTable *threads;
    GPtrArray *placements; /* oldest first */
    unsigned since_exec;   /* the first placement that is still in force */
} Process;

struct Processes {
    Binaries *binaries;
    GArray *changes;
    GStringChunk *paths;
    GPtrArray *all;
    GHashTable *by_pid;
    unsigned placement_count;
    bool too_many;
};

static void process_free(void *pointer)
{
    Process *process = pointer;
    g_hash_table_unref(process->threads);
    g_ptr_array_unref(process->placements);
    g_free(process);
}

Processes *processes_new(Binaries *binaries)
{
    Processes *processes = g_new(Processes, 1);
    *processes = (Processes){binaries, g_array_new(false, false, sizeof(Change)),
                             g_string_chunk_new(4096), g_ptr_array_new_with_free_func(process_free),
                             .by_pid = g_hash_table_new(NULL, NULL)};
    return processes;
}

void processes_free(Processes *processes)
{
    g_array_unref(processes->changes);
    g_string_chunk_free(processes->paths);
    g_ptr_array_unref(processes->all);
    g_hash_table_unref(processes->by_pid);
    g_free(processes);
}

/* Where a text that is padded to whole words ends. */
static size_t text_end(const PerfRecord *record, size_t offset)
{
    return offset + (strlen(perf_text(record, offset)) / 8 + 1) * 8;
}

/* Returns the size of the record's body, or 0 if it maps no file's code. */
static size_t read_mapping(const PerfRecord *record, Mapping *mapping)
{
    bool second_form = record->type == PERF_RECORD_MMAP2;
    size_t path_at = second_form ? 72 : 40;
    *mapping = (Mapping){perf_text(record, path_at), perf_u64(record, 16), perf_u64(record, 24),
                         .file_offset = perf_u64(record, 32)};
    bool is_code = second_form ? perf_u32(record, 64) & PROT_EXEC
                               : !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (!is_code || !*mapping->path || g_str_has_prefix(mapping->path, "//"))
        return 0;
    if (second_form && record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
        memcpy(mapping->build_id.bytes, record->bytes + 44, MIN(record->bytes[40], BUILD_ID_SIZE));
    return text_end(record, path_at);
}

void processes_take(Processes *processes, const PerfRecord *record, bool timed)
{
    Change change = {.pid = perf_u32(record, 8), .tid = perf_u32(record, 12)};
    size_t body_size = 0;
    if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) {
        change.kind = CHANGE_MAP;
        body_size = read_mapping(record, &change.mapping);
    } else if (record->type == PERF_RECORD_COMM) {
        change.kind = record->misc & PERF_RECORD_MISC_COMM_EXEC ? CHANGE_EXEC : CHANGE_THREAD;
        body_size = text_end(record, 16);
    } else if (record->type == PERF_RECORD_FORK) {
        change.parent = perf_u32(record, 12);
        change.tid = perf_u32(record, 16);

        /* The flag marks a process that ran before perf did. Its own mappings follow. */
        bool inherits = change.parent != change.pid && !(record->misc & PERF_RECORD_MISC_FORK_EXEC);
        change.kind = inherits ? CHANGE_FORK : CHANGE_THREAD;
        body_size = 32;
    }
    processes->too_many |= body_size && processes->changes->len == CHANGE_LIMIT;
    if (!body_size || processes->too_many)
        return;
    change.time = timed ? perf_u64(record, body_size + 8) : 0;
    if (change.kind == CHANGE_MAP)
        change.mapping.path = g_string_chunk_insert_const(processes->paths, change.mapping.path);
    g_array_append_val(processes->changes, change);
}

static Process *find_process(Processes *processes, uint32_t pid)
{
    Process *process = g_hash_table_lookup(processes->by_pid, GUINT_TO_POINTER(pid));
    if (process)
        return process;
    process = g_new(Process, 1);
    *process = (Process){pid, g_hash_table_new(NULL, NULL), g_ptr_array_new(), 0};
    g_hash_table_add(process->threads, GUINT_TO_POINTER(pid));
    g_hash_table_insert(processes->by_pid, GUINT_TO_POINTER(pid), process);
    g_ptr_array_add(processes->all, process);
    return process;
}

static void add_placement(Processes *processes, Process *process, const Placement *placement)
{
    if (placement && ++processes->placement_count <= PLACEMENT_LIMIT)
        g_ptr_array_add(process->placements, (void *)placement);
}

static void apply(Processes *processes, const Change *change)
{
    Process *process = find_process(processes, change->pid);
    g_hash_table_add(process->threads, GUINT_TO_POINTER(change->tid));
    if (change->kind == CHANGE_MAP && !binaries_are_full(processes->binaries))
        add_placement(processes, process, binaries_place(processes->binaries, &change->mapping));
    if (change->kind == CHANGE_EXEC || change->kind == CHANGE_FORK)
        process->since_exec = process->placements->len;
    if (change->kind == CHANGE_FORK) {
        const Process *parent = find_process(processes, change->parent);
        for (unsigned i = parent->since_exec; i < parent->placements->len; i++)
            add_placement(processes, process, parent->placements->pdata[i]);
    }
}

/* Puts the newer placements first, since of two images that overlap the first holds. */
static void gather(const Process *process, GPtrArray *visible, GHashTable *seen)
{
    for (unsigned i = process->placements->len; i-- > 0;)
        if (g_hash_table_add(seen, process->placements->pdata[i]))
            g_ptr_array_add(visible, process->placements->pdata[i]);
}

/* Returns how many of the placements overlap one before them. */
static unsigned add_images(Processes *processes, const GPtrArray *visible, unsigned field,
                           uint32_t tid, Target *target)
{
    unsigned overlaps = 0;
    for (unsigned i = 0; i < visible->len; i++) {
        if (target->images->len >= PERF_IMAGE_LIMIT) {
            processes->too_many = true;
            break;
        }
        const Placement *placement = visible->pdata[i];
        ImageSpec *spec =
            target_add_image(target, IMAGE_ELF, placement->name, placement->image->bias);
        spec->image = image_ref(placement->image);
        context_update(&spec->binding, &(Context){.context_id = tid, .vmid = tid, .known = field});
        bool hidden = false;
        for (unsigned j = 0; j < i && !hidden; j++) {
            const Placement *other = visible->pdata[j];
            hidden = other->begin < placement->end && placement->begin < other->end;
        }
        overlaps += hidden;
    }
    return overlaps;
}

static unsigned add_bound_images(Processes *processes, const Process *process, unsigned field,
                                 Target *target)
{
    g_autoptr(GPtrArray) visible = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    gather(process, visible, seen);
    g_autoptr(GList) threads = g_hash_table_get_keys(process->threads);
    unsigned overlaps = 0;
    for (const GList *thread = threads; thread; thread = thread->next) {
        unsigned count =
            add_images(processes, visible, field, GPOINTER_TO_UINT(thread->data), target);
        overlaps = MAX(overlaps, count);
    }
    return overlaps;
}

static int compare_times(const void *left, const void *right)
{
    uint64_t a = ((const Change *)left)->time;
    uint64_t b = ((const Change *)right)->time;
    return (a > b) - (a < b);
}

void processes_describe(Processes *processes, unsigned thread_field, const char *name,
                        Target *target)
{
    /* The file has each CPU's records in order, but not those of all. */
    g_array_sort(processes->changes, compare_times);
    for (unsigned i = 0;
         i < processes->changes->len && processes->placement_count <= PLACEMENT_LIMIT; i++)
        apply(processes, &g_array_index(processes->changes, Change, i));

    g_autoptr(GPtrArray) shared = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (unsigned i = processes->all->len; i-- > 0;) {
        const Process *process = processes->all->pdata[i];
        if (!thread_field || process->pid == PERF_NOBODY)
            gather(process, shared, seen);
    }
    unsigned overlaps = add_images(processes, shared, 0, 0, target);
    for (unsigned i = 0; thread_field && i < processes->all->len; i++) {
        const Process *process = processes->all->pdata[i];
        if (process->pid != PERF_NOBODY)
            overlaps += add_bound_images(processes, process, thread_field, target);
    }
    if (overlaps)
        log_notice("%s: %u of its mappings share addresses with a later one, which is used for "
                   "both; record one program, with context IDs",
                   name, overlaps);
    if (processes->too_many || processes->placement_count > PLACEMENT_LIMIT)
        log_notice("%s: too many threads and mappings (%d pairs at most), so the code of the later "
                   "ones will be gaps; record fewer processes",
                   name, PERF_IMAGE_LIMIT);
}
