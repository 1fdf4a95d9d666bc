#include "recorder/perf/binaries.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>
#include <inttypes.h>

#include "base/log.h"

/* The kernel's mapping has this name, and then that of the symbol at which it begins. */
#define KERNEL "[kernel.kallsyms]"

enum {
    MISSING_NAMED = 3,
};

typedef struct Binary {
    char *name;
    GBytes *content;
    Elf *elf;
    BuildId build_id;
    const ImageSpec *given;
    GHashTable *placements; /* by bias */
} Binary;

struct Binaries {
    const char *symfs;
    GPtrArray *given;
    GHashTable *on_disk;  /* path to Binary, or to NULL */
    GHashTable *expected; /* path to BuildId */
    GHashTable *missing;  /* of paths */
    unsigned other_builds;
    unsigned placement_count;
    GQueue examples; /* of missing paths */
};

static void placement_free(void *pointer)
{
    image_unref(((Placement *)pointer)->image);
    g_free(pointer);
}

static Binary *binary_new(const char *name, GBytes *content)
{
    size_t size;
    const char *bytes = g_bytes_get_data(content, &size);
    elf_version(EV_CURRENT);
    Binary *binary = g_new(Binary, 1);
    *binary = (Binary){
        g_strdup(name), g_bytes_ref(content), elf_memory((char *)bytes, size),
        .placements = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, placement_free)};
    const void *id;
    ssize_t id_size = binary->elf ? dwelf_elf_gnu_build_id(binary->elf, &id) : 0;
    if (id_size > 0)
        memcpy(binary->build_id.bytes, id, MIN(id_size, BUILD_ID_SIZE));
    return binary;
}

static void binary_free(void *pointer)
{
    Binary *binary = pointer;
    if (!binary)
        return;
    g_hash_table_unref(binary->placements);
    elf_end(binary->elf);
    g_bytes_unref(binary->content);
    g_free(binary->name);
    g_free(binary);
}

Binaries *binaries_new(const GPtrArray *given, const char *symfs)
{
    Binaries *binaries = g_new(Binaries, 1);
    *binaries = (Binaries){symfs, g_ptr_array_new_with_free_func(binary_free),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, binary_free),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                           .missing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    for (unsigned i = 0; i < given->len; i++) {
        const ImageSpec *spec = given->pdata[i];
        if (spec->format != IMAGE_ELF || spec->address || spec->binding.known)
            continue; /* the user has placed it */
        Binary *binary = binary_new(spec->name, spec->image->content);
        binary->given = spec;
        g_ptr_array_add(binaries->given, binary);
    }
    return binaries;
}

void binaries_free(Binaries *binaries)
{
    g_ptr_array_unref(binaries->given);
    g_hash_table_unref(binaries->on_disk);
    g_hash_table_unref(binaries->expected);
    g_hash_table_unref(binaries->missing);
    g_queue_clear(&binaries->examples);
    g_free(binaries);
}

void binaries_expect(Binaries *binaries, const char *path, const BuildId *build_id)
{
    g_hash_table_insert(binaries->expected, g_strdup(path), g_memdup2(build_id, sizeof *build_id));
}

static bool same_build(const BuildId *left, const BuildId *right)
{
    return memcmp(left, right, sizeof *left) == 0;
}

static bool is_known(const BuildId *build_id)
{
    return build_id && !same_build(build_id, &(BuildId){0});
}

/* Mapped, not copied: a system's libraries are large, and the trace touches little of them. */
static Binary *load(Binaries *binaries, const char *recorded)
{
    g_autofree char *rooted = g_canonicalize_filename(recorded, "/"); /* no .. leads out */
    g_autofree char *path =
        binaries->symfs ? g_strconcat(binaries->symfs, rooted, NULL) : g_strdup(recorded);
    Binary *binary = NULL;
    if (*recorded != '/' ||
        g_hash_table_lookup_extended(binaries->on_disk, path, NULL, (void **)&binary))
        return binary;
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
    g_autoptr(GBytes) content = file ? g_mapped_file_get_bytes(file) : NULL;
    if (content && g_bytes_get_size(content) <= IMAGE_SIZE_LIMIT && image_is_elf(content))
        binary = binary_new(path, content);
    g_hash_table_insert(binaries->on_disk, g_steal_pointer(&path), binary);
    return binary;
}

/* A file of the right name but another build is left in "rejected". */
static Binary *find(Binaries *binaries, const char *path, const BuildId *wanted, Binary **rejected)
{
    g_autofree char *name = g_path_get_basename(path);
    for (unsigned i = 0; i < binaries->given->len; i++) {
        Binary *binary = binaries->given->pdata[i];
        g_autofree char *given_name = g_path_get_basename(binary->name);
        bool same_name = g_str_equal(name, given_name);
        if (is_known(wanted) ? same_build(wanted, &binary->build_id) : same_name)
            return binary;
        if (same_name)
            *rejected = binary;
    }
    Binary *binary = load(binaries, path);
    if (!binary || !is_known(wanted) || same_build(wanted, &binary->build_id))
        return binary;
    *rejected = binary;
    return NULL;
}

static bool find_segment_bias(Elf *elf, const Mapping *mapping, uint64_t *bias)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type == PT_LOAD && header.p_flags & PF_X &&
            header.p_offset < mapping->file_offset + mapping->size &&
            mapping->file_offset < header.p_offset + header.p_filesz) {
            *bias = mapping->address - mapping->file_offset + header.p_offset - header.p_vaddr;
            return true;
        }
    }
    return false;
}

/* Linux perf puts the symbol's address in place of the offset; simpleperf begins there. */
static bool find_kernel_bias(Elf *elf, const Mapping *mapping, uint64_t *bias)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name && *name && g_str_equal(name, mapping->path + strlen(KERNEL))) {
                *bias = (mapping->file_offset ? mapping->file_offset : mapping->address) -
                        symbol.st_value;
                return true;
            }
        }
    }
    return false;
}

bool binaries_are_full(const Binaries *binaries)
{
    return binaries->placement_count > PERF_IMAGE_LIMIT;
}

static const Placement *place(Binaries *binaries, Binary *binary, const Mapping *mapping,
                              uint64_t bias)
{
    Placement *placement = g_hash_table_lookup(binary->placements, &bias);
    Image *image = placement ? NULL : image_new_elf(binary->content, binary->name, bias, NULL);
    if (!image)
        return placement;
    binaries->placement_count++;
    placement = g_new(Placement, 1);
    *placement =
        (Placement){binary->name, image, mapping->address, mapping->address + mapping->size};
    g_hash_table_insert(binary->placements, &image->bias, placement);
    return placement;
}

static void miss(Binaries *binaries, const char *path, bool other_build)
{
    if (g_hash_table_contains(binaries->missing, path))
        return;
    char *kept = g_strdup(path);
    g_hash_table_add(binaries->missing, kept);
    binaries->other_builds += other_build;
    (other_build ? g_queue_push_head : g_queue_push_tail)(&binaries->examples, kept);
    if (binaries->examples.length > MISSING_NAMED)
        g_queue_pop_tail(&binaries->examples);
}

const Placement *binaries_place(Binaries *binaries, const Mapping *mapping)
{
    bool is_kernel = g_str_has_prefix(mapping->path, KERNEL);
    const char *path = is_kernel ? KERNEL : mapping->path;
    const BuildId *wanted = is_known(&mapping->build_id)
                                ? &mapping->build_id
                                : g_hash_table_lookup(binaries->expected, path);
    Binary *rejected = NULL;
    Binary *binary = find(binaries, is_kernel ? "/vmlinux" : path, wanted, &rejected);
    uint64_t bias = 0;
    const Placement *placement =
        binary && (is_kernel ? find_kernel_bias : find_segment_bias)(binary->elf, mapping, &bias)
            ? place(binaries, binary, mapping, bias)
            : NULL;
    if (!placement)
        miss(binaries, path, !binary && rejected);
    return placement;
}

bool binaries_have_placed(const Binaries *binaries, const ImageSpec *given)
{
    for (unsigned i = 0; i < binaries->given->len; i++) {
        const Binary *binary = binaries->given->pdata[i];
        if (binary->given == given)
            return g_hash_table_size(binary->placements) > 0;
    }
    return false;
}

void binaries_report(const Binaries *binaries, const char *name)
{
    unsigned count = g_hash_table_size(binaries->missing);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const GList *link = binaries->examples.head; link; link = link->next) {
        g_autofree char *path = g_strescape(link->data, NULL);
        g_string_append_printf(text, "%s%s", link->prev ? ", " : "", path);
    }
    if (count > MISSING_NAMED)
        g_string_append(text, ", ...");
    if (binaries->other_builds)
        g_string_append_printf(text, "; %u found with another build ID", binaries->other_builds);
    if (count)
        log_notice("%s: no Arm ELF file for %u of its mapped files (%s), so code in them will be "
                   "gaps; give the target's files with --symfs DIR or --elf",
                   name, count, text->str);
}
