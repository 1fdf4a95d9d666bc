#include "analysis/coverage/measure.h"

#include "analysis/coverage/sweep.h"

/* The instruction of a line that ran most often in one copy; of equals, the first. */
typedef struct Busiest {
    uint64_t times;
    uint64_t address;
} Busiest;

/* A function's code, where it stands alone or where it is inlined. */
typedef struct Copy {
    MeasuredFunction *function;
    struct Copy *caller;
    MeasuredLine *call_line;
    uint64_t entry;
    uint64_t entries;
    bool ran;
    GHashTable *line_times; /* of Busiest, by MeasuredLine */
} Copy;

typedef struct Measuring {
    MeasuredImage *measured;
    Image *image;
    Sweep *sweep;
    GHashTable *files;  /* by the address of a name that the symbols gave */
    GHashTable *copies; /* by Scope, or by the name of a function that has none */
    Copy nameless;
} Measuring;

static void add_share(Share *share, uint64_t reached, uint64_t of)
{
    share->reached += reached;
    share->of += of;
}

static int compare_functions(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const MeasuredFunction *a = left;
    const MeasuredFunction *b = right;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    if (!a->line && a->address != b->address) /* namesakes with no source stay apart */
        return a->address < b->address ? -1 : 1;
    return strcmp(a->name, b->name);
}

static int compare_numbers(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return GPOINTER_TO_INT(left) - GPOINTER_TO_INT(right);
}

static int compare_paths(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    return strcmp(left, right);
}

static void line_free(void *data)
{
    MeasuredLine *line = data;
    g_clear_pointer(&line->choices, g_array_unref);
    g_clear_pointer(&line->busiest, g_array_unref);
    g_free(line);
}

static void file_free(void *data)
{
    MeasuredFile *file = data;
    g_tree_unref(file->functions);
    g_tree_unref(file->lines);
    g_free(file->path);
    g_free(file);
}

static void copy_free(void *data)
{
    g_hash_table_unref(((Copy *)data)->line_times);
    g_free(data);
}

static void measured_image_free(void *data)
{
    MeasuredImage *measured = data;
    g_tree_unref(measured->files);
    g_array_unref(measured->blocks);
    g_free(measured);
}

char *source_file_path(const char *directory, const char *file)
{
    bool is_whole = !directory || *file == '/' || (*file && file[1] == ':') ||
                    (g_str_has_prefix(file, directory) && file[strlen(directory)] == '/');
    g_autofree char *joined = is_whole ? g_strdup(file) : g_build_filename(directory, file, NULL);
    g_strdelimit(joined, "\\", '/');
    g_autofree char *path =
        *joined == '/' ? g_canonicalize_filename(joined, NULL) : g_strdup(joined);
    const char *start = path;
    while (g_str_has_prefix(start, "./"))
        start += 2;
    return g_utf8_make_valid(start, -1);
}

static MeasuredFile *file_named(Measuring *measuring, const char *directory, const char *name)
{
    MeasuredFile *file = g_hash_table_lookup(measuring->files, name);
    if (file)
        return file;
    g_autofree char *path = name ? source_file_path(directory, name) : g_strdup("");
    file = g_tree_lookup(measuring->measured->files, path);
    if (!file) {
        file = g_new0(MeasuredFile, 1);
        file->path = g_steal_pointer(&path);
        file->functions = g_tree_new_full(compare_functions, NULL, g_free, NULL);
        file->lines = g_tree_new_full(compare_numbers, NULL, NULL, line_free);
        g_tree_insert(measuring->measured->files, file->path, file);
    }
    g_hash_table_insert(measuring->files, (char *)name, file);
    return file;
}

static MeasuredLine *line_at(Measuring *measuring, const char *directory, const char *name,
                             int number, MeasuredFunction *function)
{
    if (!name || number <= 0)
        return NULL;
    MeasuredFile *file = file_named(measuring, directory, name);
    MeasuredLine *line = g_tree_lookup(file->lines, GINT_TO_POINTER(number));
    if (!line) {
        line = g_new0(MeasuredLine, 1);
        *line = (MeasuredLine){number, file, .function = function};
        g_tree_insert(file->lines, GINT_TO_POINTER(number), line);
    }
    return line;
}

static Copy *add_copy(Measuring *measuring, const void *key, MeasuredFunction like, uint64_t entry)
{
    like.address = entry + measuring->image->bias;
    Copy *copy = g_new0(Copy, 1);
    copy->function = g_tree_lookup(like.file->functions, &like);
    if (!copy->function) {
        copy->function = g_memdup2(&like, sizeof like);
        g_tree_insert(like.file->functions, copy->function, copy->function);
    }
    copy->entry = entry;
    copy->entries = sweep_times(measuring->sweep, entry);
    copy->line_times = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_hash_table_insert(measuring->copies, (void *)key, copy);
    return copy;
}

static Copy *copy_of_symbol(Measuring *measuring, const CodeFunction *symbol, const Origin *origin)
{
    if (!symbol)
        return &measuring->nameless;
    Copy *copy = g_hash_table_lookup(measuring->copies, symbol->name);
    if (copy)
        return copy;
    MeasuredFile *file = origin->file ? file_named(measuring, origin->directory, origin->file)
                                      : file_named(measuring, NULL, symbol->file);
    return add_copy(measuring, symbol->name,
                    (MeasuredFunction){symbol->name, file, .line = origin->line}, symbol->address);
}

static Copy *copy_of(Measuring *measuring, const Scope *scope, const CodeFunction *symbol,
                     const Origin *origin)
{
    if (!scope)
        return copy_of_symbol(measuring, symbol, origin);
    Copy *copy = g_hash_table_lookup(measuring->copies, scope);
    if (copy)
        return copy;
    if (!scope->name || !scope->file || scope->line <= 0)
        return copy_of(measuring, scope->caller, symbol, origin);
    MeasuredFile *file = file_named(measuring, origin->directory, scope->file);
    copy = add_copy(measuring, scope, (MeasuredFunction){scope->name, file, .line = scope->line},
                    scope->entry);
    if (scope->caller) {
        copy->caller = copy_of(measuring, scope->caller, symbol, origin);
        copy->call_line = line_at(measuring, origin->directory, scope->call_file, scope->call_line,
                                  copy->caller->function);
    }
    return copy;
}

/* A line ran as often as its busiest instruction, in each copy. */
static void count_line(Copy *copy, MeasuredLine *line, const Swept *swept, Busiest ran)
{
    if (!line)
        return;
    add_share(&line->instructions, ran.times > 0, 1);
    if (!ran.times)
        return;
    line->took_effect |= !swept->is_conditional;
    Busiest *most = g_hash_table_lookup(copy->line_times, line);
    if (!most)
        g_hash_table_insert(copy->line_times, line, most = g_new0(Busiest, 1));
    if (ran.times > most->times) {
        line->times += ran.times - most->times;
        *most = ran;
    }
}

static void note_busiest(const Copy *copy, uint64_t bias)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, copy->line_times);
    for (void *key, *value; g_hash_table_iter_next(&each, &key, &value);) {
        MeasuredLine *line = key;
        if (!line->busiest)
            line->busiest = g_array_new(false, false, sizeof(uint64_t));
        g_array_append_vals(line->busiest, &(uint64_t){((Busiest *)value)->address + bias}, 1);
    }
}

static void count_copies(Copy *innermost, const Swept *swept)
{
    for (Copy *copy = innermost; copy && copy->function; copy = copy->caller) {
        MeasuredFunction *function = copy->function;
        if (swept->times && !copy->ran) {
            copy->ran = function->reached = true;
            function->calls += copy->entries;
        }
        /* A jump back to its first instruction is no call. */
        if (swept->target && swept->target == copy->entry)
            function->calls -= MIN(function->calls, swept->times - swept->not_taken);
        if (copy->caller)
            count_line(copy->caller, copy->call_line, swept,
                       (Busiest){swept->times ? MAX(copy->entries, 1) : 0,
                                 copy->entries ? copy->entry : swept->address});
    }
}

static void add_to_blocks(GArray *blocks, MeasuredBlock next)
{
    MeasuredBlock *last =
        blocks->len ? &g_array_index(blocks, MeasuredBlock, blocks->len - 1) : NULL;
    if (last && last->end == next.address && last->times == next.times && !last->ends_in_choice &&
        last->function == next.function && last->line == next.line) {
        next.address = last->address;
        next.instructions += last->instructions;
        *last = next;
    } else {
        g_array_append_val(blocks, next);
    }
}

static void count_instruction(void *context, const Swept *swept, const CodeFunction *symbol)
{
    Measuring *measuring = context;
    MeasuredImage *measured = measuring->measured;
    Symbols *symbols = measuring->image->symbols;
    Origin origin = symbols ? symbols_origin(symbols, swept->address) : (Origin){0};
    Copy *copy = copy_of(measuring, origin.scope, symbol, &origin);
    MeasuredFunction *function = copy->function;
    MeasuredLine *line = line_at(measuring, origin.directory, origin.file, origin.line, function);
    count_line(copy, line, swept, (Busiest){swept->times, swept->address});
    count_copies(copy, swept);

    uint64_t address = swept->address + measuring->image->bias;
    add_to_blocks(measured->blocks,
                  (MeasuredBlock){address, address + swept->size, swept->times, swept->not_taken, 1,
                                  swept->size, swept->is_choice, function, line});
    unsigned ways = (swept->not_taken > 0) + (swept->times > swept->not_taken);
    MeasuredFile *file = line ? line->file : function ? function->file : NULL;
    Share *owners[] = {measured->shares, function ? function->shares : NULL,
                       file ? file->shares : NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(owners); i++) {
        if (owners[i])
            add_share(&owners[i][MEASURE_INSTRUCTIONS], swept->times > 0, 1);
        if (owners[i] && swept->is_choice)
            add_share(&owners[i][MEASURE_BRANCHES], ways, 2);
    }
    if (line && swept->is_choice) {
        add_share(&line->branches, ways, 2);
        if (!line->choices)
            line->choices = g_array_new(false, false, sizeof(unsigned));
        g_array_append_vals(line->choices, &(unsigned){measured->blocks->len - 1}, 1);
    }
}

static void count_lines_and_functions(MeasuredImage *measured, MeasuredFile *file)
{
    TREE_EACH (node, file->lines) {
        MeasuredLine *line = g_tree_node_value(node);
        add_share(&file->shares[MEASURE_LINES], line->times > 0, 1);
        add_share(&measured->shares[MEASURE_LINES], line->times > 0, 1);
        if (line->function)
            add_share(&line->function->shares[MEASURE_LINES], line->times > 0, 1);
    }
    TREE_EACH (node, file->functions) {
        const MeasuredFunction *function = g_tree_node_value(node);
        add_share(&file->shares[MEASURE_FUNCTIONS], function->reached, 1);
        add_share(&measured->shares[MEASURE_FUNCTIONS], function->reached, 1);
    }
}

static MeasuredImage *measure_image(const Coverage *coverage, const NamedImage *named)
{
    MeasuredImage *measured = g_new0(MeasuredImage, 1);
    measured->named = named;
    measured->files = g_tree_new_full(compare_paths, NULL, NULL, file_free);
    measured->blocks = g_array_new(false, false, sizeof(MeasuredBlock));
    g_autoptr(Sweep) sweep = sweep_new(coverage, named->image);
    g_autoptr(GHashTable) files = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) copies = g_hash_table_new_full(NULL, NULL, NULL, copy_free);
    g_autoptr(GHashTable) stray_lines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Measuring measuring = {measured, named->image, sweep,
                           files,    copies,       {.line_times = stray_lines}};
    sweep_run(sweep, count_instruction, &measuring);
    note_busiest(&measuring.nameless, named->image->bias);
    GHashTableIter each;
    g_hash_table_iter_init(&each, copies);
    for (void *copy; g_hash_table_iter_next(&each, NULL, &copy);)
        note_busiest(copy, named->image->bias);
    TREE_EACH (node, measured->files)
        count_lines_and_functions(measured, g_tree_node_value(node));
    return measured;
}

GPtrArray *measure_images(const Gathered *gathered)
{
    GPtrArray *images = g_ptr_array_new_with_free_func(measured_image_free);
    for (unsigned i = 0; i < gathered->images->len; i++) {
        MeasuredImage *measured =
            measure_image(gathered->coverage, &g_array_index(gathered->images, NamedImage, i));
        if (measured->blocks->len)
            g_ptr_array_add(images, measured);
        else
            measured_image_free(measured);
    }
    return images;
}
