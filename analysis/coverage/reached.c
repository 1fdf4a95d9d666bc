#include "analysis/coverage/reached.h"

#include "base/number.h"
#include "decode/code/span.h"

enum {
    FILES_SUGGESTED = 8,
};

typedef struct Verdict {
    json_t *places;
    bool reached;
    bool began; /* its statement did, and not only an instruction that was moved out of it */
    bool took_effect;
} Verdict;

bool spot_parse(const char *line, const char *address, Spot *spot, GError **error)
{
    if (!line)
        return !address ||
               number_parse("--address", address, UINT64_MAX - 1, &spot->address, error);
    const char *colon = strrchr(line, ':');
    uint64_t number;
    if (!colon || colon == line || !number_parse("", colon + 1, INT_MAX, &number, NULL) || !number)
        return error_usage(error, "--line %s: not a file and a line; write it like motor.c:42",
                           line);
    g_autofree char *file = g_strstrip(g_strndup(line, colon - line));
    spot->file = source_file_path(NULL, file);
    spot->line = (int)number;
    return true;
}

void spot_clear(Spot *spot)
{
    g_free(spot->file);
}

static const MeasuredBlock *block_at(const MeasuredImage *image, uint64_t address)
{
    _Static_assert(offsetof(MeasuredBlock, end) == offsetof(AddressSpan, end), "");
    return span_find(image->blocks, address);
}

static bool judge_address(uint64_t address, const Gathered *gathered, const GPtrArray *images,
                          Verdict *verdict, GError **error)
{
    verdict->reached = verdict->began = verdict->took_effect =
        coverage_holds(gathered->coverage, address, address + 1);
    for (unsigned i = 0; i < images->len; i++) {
        const MeasuredBlock *block = block_at(images->pdata[i], address);
        if (block)
            json_array_append_new(verdict->places, block_row(images->pdata[i], block));
    }
    g_autoptr(CodeMap) code = code_map_new();
    for (unsigned i = 0; i < gathered->images->len; i++)
        code_map_add(code, g_array_index(gathered->images, NamedImage, i).image, &(Context){0});
    return verdict->reached || code_map_region(code, &(Context){0}, address, &(CodeRegion){0}) ||
           error_as(error, ERROR_NOT_FOUND,
                    "--address 0x%" PRIx64
                    ": no image holds it; give that code with --elf or --image",
                    address);
}

static bool path_ends_in(const char *path, const char *end)
{
    size_t size = strlen(path);
    size_t end_size = strlen(end);
    return end_size && size > end_size && path[size - end_size - 1] == '/' &&
           g_ascii_strcasecmp(path + size - end_size, end) == 0;
}

/* The ELF file may know the path by more or by fewer of its folders than the user gave. */
static bool find_file(const MeasuredImage *image, const char *given, const MeasuredFile **found,
                      GError **error)
{
    *found = g_tree_lookup(image->files, given);
    if (*found && g_tree_nnodes((*found)->lines))
        return true;
    *found = NULL;
    TREE_EACH (node, image->files) {
        const MeasuredFile *file = g_tree_node_value(node);
        if (!g_tree_nnodes(file->lines) ||
            (g_ascii_strcasecmp(file->path, given) != 0 && !path_ends_in(file->path, given) &&
             !path_ends_in(given, file->path)))
            continue;
        if (*found)
            return error_usage(error, "--line: %s fits both %s and %s; give more of its path",
                               given, (*found)->path, file->path);
        *found = file;
    }
    return true;
}

/* Whether a statement of the line begins anywhere, and how often the busiest did. */
static bool count_statements(const MeasuredImage *image, const MeasuredFile *file, int line,
                             uint64_t *times)
{
    const Image *code = image->named->image;
    g_autoptr(GArray) origins = symbols_statements(code->symbols, line);
    bool found = false;
    for (unsigned i = 0; i < origins->len; i++) {
        const Origin *origin = &g_array_index(origins, Origin, i);
        g_autofree char *path = source_file_path(origin->directory, origin->file);
        const MeasuredBlock *block = block_at(image, origin->address + code->bias);
        if (block && g_str_equal(path, file->path)) {
            found = true;
            *times = MAX(*times, block->times);
        }
    }
    return found;
}

/* A line that was optimised into its neighbours still has the place where a debugger would stop. */
static void judge_line_of(const MeasuredImage *image, const MeasuredFile *file, int number,
                          Verdict *verdict)
{
    const MeasuredLine *line = g_tree_lookup(file->lines, GINT_TO_POINTER(number));
    MeasuredLine statement = {number, .file = (MeasuredFile *)file, .took_effect = true};
    bool has_statement = count_statements(image, file, number, &statement.times);
    if (!line && !has_statement)
        return;
    const MeasuredLine *judged = line && (line->times || !statement.times) ? line : &statement;
    json_array_append_new(verdict->places, line_row(image, judged));
    verdict->reached |= judged->times > 0;
    verdict->took_effect |= judged->times && judged->took_effect;
    verdict->began |= has_statement ? statement.times > 0 : judged->times > 0;
}

static bool refuse_line(const Spot *spot, const MeasuredFile *file, GError **error)
{
    GTreeNode *after = g_tree_upper_bound(file->lines, GINT_TO_POINTER(spot->line));
    g_autoptr(GString) nearest = g_string_new(NULL);
    int before = 0;
    for (GTreeNode *node = g_tree_node_first(file->lines); node != after;
         node = g_tree_node_next(node))
        before = GPOINTER_TO_INT(g_tree_node_key(node));
    if (before)
        g_string_append_printf(nearest, "%d%s", before, after ? " or " : "");
    if (after)
        g_string_append_printf(nearest, "%d", GPOINTER_TO_INT(g_tree_node_key(after)));
    return error_as(error, ERROR_NOT_FOUND, "%s:%d: the line has no code; try line %s", file->path,
                    spot->line, nearest->str);
}

static bool refuse_file(const Spot *spot, const GPtrArray *images, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    g_autofree char *wanted = g_path_get_basename(spot->file);
    unsigned count = 0;
    for (int alike = 1; alike >= 0 && !count; alike--) {
        for (unsigned i = 0; i < images->len; i++) {
            TREE_EACH (node, ((const MeasuredImage *)images->pdata[i])->files) {
                const MeasuredFile *file = g_tree_node_value(node);
                g_autofree char *base = g_path_get_basename(file->path);
                if (g_tree_nnodes(file->lines) &&
                    g_ascii_strncasecmp(base, wanted, 2 * alike) == 0 && count++ < FILES_SUGGESTED)
                    g_string_append_printf(known, "%s%s", known->len ? ", " : "", file->path);
            }
        }
    }
    if (!count)
        return error_as(
            error, ERROR_NOT_FOUND,
            "%s: no image has source lines; give --elf a build with -g, or ask --address",
            spot->file);
    return error_as(error, ERROR_NOT_FOUND, "%s: no code comes from such a file; try %s%s",
                    spot->file, known->str, count > FILES_SUGGESTED ? ", or see --by file" : "");
}

static bool judge_line(const Spot *spot, const GPtrArray *images, Verdict *verdict, GError **error)
{
    const MeasuredFile *any = NULL;
    for (unsigned i = 0; i < images->len; i++) {
        const MeasuredFile *file;
        if (!find_file(images->pdata[i], spot->file, &file, error))
            return false;
        if (file)
            judge_line_of(images->pdata[i], any = file, spot->line, verdict);
    }
    return json_array_size(verdict->places) ||
           (any ? refuse_line(spot, any, error) : refuse_file(spot, images, error));
}

bool spot_answer(const Spot *spot, const Gathered *gathered, const GPtrArray *images,
                 json_t *answer, GError **error)
{
    Verdict verdict = {.places = json_array()};
    json_object_set_new(answer, "places", verdict.places);
    if (spot->file ? !judge_line(spot, images, &verdict, error)
                   : !judge_address(spot->address, gathered, images, &verdict, error))
        return false;
    json_object_set_new(answer, "reached", json_boolean(verdict.reached));
    if (!verdict.reached)
        return true;

    /* A gap cannot undo what was seen, but a wrong image can. */
    if (!verdict.began)
        json_object_set_new(answer, "doubt",
                            json_string("only instructions that the compiler moved or shared ran, "
                                        "and the statement was never seen to begin"));
    else if (!verdict.took_effect)
        json_object_set_new(answer, "doubt",
                            json_string("only conditional instructions of it ran, and their "
                                        "condition may never have held"));
    else if (!gathered->warnings)
        json_object_del(answer, "doubt");
    json_object_set_new(answer, "certain", json_boolean(!json_object_get(answer, "doubt")));
    return true;
}
