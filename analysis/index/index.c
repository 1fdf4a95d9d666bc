#include "analysis/index/index.h"

#include "analysis/stacks/lines.h"

enum {
    /* Raise it with any change to what the engine computes or how it packs that. */
    ENGINE_VERSION = 3,
    WORD_LIMIT = 16384,
    QUERY_WORD_LIMIT = 64,
};

/* Stands for the words of a part that has too many. */
#define ANY_WORD "any"

void index_attach(Analysis *analysis, Summaries *summaries)
{
    g_autoptr(GPtrArray) names = summaries_names(summaries);
    bool is_sound = names != NULL;
    for (unsigned i = 0; is_sound && i < names->len; i++) {
        Unpacker from = unpacker(names->pdata[i]);
        while (is_sound && from.at < from.end) {
            unsigned expected = functions_count(analysis->functions);
            is_sound = functions_unpack(analysis->functions, &from) == expected;
        }
    }
    if (!is_sound) {
        summaries_close(summaries);
        return;
    }
    analysis->index = g_new(Index, 1);
    *analysis->index = (Index){summaries, functions_count(analysis->functions),
                               g_hash_table_new_full(NULL, NULL, NULL, g_free)};
}

void index_free(Index *index)
{
    summaries_close(index->summaries);
    g_hash_table_unref(index->prints);
    g_free(index);
}

static unsigned level_bits(unsigned level)
{
    return PART_BITS + FAN_OUT_BITS * level;
}

/* The lowest node that holds it all. */
static Node node_for(const StreamInfo *stream, uint64_t from, uint64_t to)
{
    Node node = {{stream, from, to}, 0};
    while (from >> level_bits(node.level) != (to - 1) >> level_bits(node.level))
        node.level++;
    return node;
}

GArray *index_roots(Analysis *analysis, const StreamInfo *stream, GError **error)
{
    const Timeline *timeline = &analysis->timeline;
    g_autoptr(GArray) holes = store_holes(timeline->store, timeline->capture, stream, error);
    if (!holes)
        return NULL;
    g_array_append_val(holes, ((ByteRange){stream->end, stream->end}));
    GArray *roots = g_array_new(false, false, sizeof(Node));
    uint64_t from = stream->begin;
    for (unsigned i = 0; i < holes->len; i++) {
        const ByteRange *hole = &g_array_index(holes, ByteRange, i);
        uint64_t to = MIN(hole->from, stream->end);
        if (from < to) {
            Node root = node_for(stream, from, to);
            g_array_append_val(roots, root);
        }
        from = MAX(from, hole->to);
    }
    return roots;
}

unsigned node_children(const Node *node, Node children[FAN_OUT])
{
    unsigned count = 0;
    for (uint64_t from = node->stretch.from; node->level && from < node->stretch.to; count++) {
        uint64_t size = UINT64_C(1) << level_bits(node->level - 1);
        uint64_t to = MIN((from | (size - 1)) + 1, node->stretch.to);
        children[count] = node_for(node->stretch.stream, from, to);
        from = to;
    }
    return count;
}

/* The part of the root that holds the offset. */
static Node node_part_at(const Node *root, uint64_t offset)
{
    uint64_t from = offset - offset % PART_SIZE;
    return (Node){{root->stretch.stream, MAX(from, root->stretch.from),
                   MIN(from + PART_SIZE, root->stretch.to)},
                  0};
}

bool node_is_final(const Analysis *analysis, const Node *node)
{
    return !analysis->timeline.trace->growing ||
           node->stretch.to + LOOK_AHEAD <= node->stretch.stream->end;
}

static uint64_t mix(uint64_t print, uint64_t value)
{
    print = (print ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return print ^ print >> 29;
}

static uint64_t setup_print(Index *index, const Setup *setup)
{
    uint64_t *print = g_hash_table_lookup(index->prints, setup);
    if (print)
        return *print;
    g_autofree char *text = target_to_text(setup->target);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    digest[2 * sizeof *print] = '\0';
    print = g_new(uint64_t, 1);
    *print = mix(g_ascii_strtoull(digest, NULL, 16),
                 setup->unit.protocol ? g_str_hash(setup->unit.protocol->name) : 0);
    g_hash_table_insert(index->prints, (void *)setup, print);
    return *print;
}

static bool index_print(Analysis *analysis, const Node *node, int64_t *print)
{
    const Stretch *stretch = &node->stretch;
    uint64_t sum = mix(ENGINE_VERSION, 2 * stretch->to + (stretch->to == stretch->stream->end));
    for (uint64_t at = stretch->from; at < stretch->to;) {
        const Setup *setup = trace_setup(analysis->timeline.trace, stretch->stream, at, NULL);
        if (!setup)
            return false;
        sum = mix(mix(sum, at), setup_print(analysis->index, setup));
        at = setup->end;
    }
    *print = (int64_t)sum;
    return true;
}

static bool find_with(bool (*find)(Summaries *, const StreamInfo *, StoredNode *),
                      Analysis *analysis, const Node *node, StoredNode *stored)
{
    int64_t print;
    *stored =
        (StoredNode){.level = node->level, .from = node->stretch.from, .to = node->stretch.to};
    return find(analysis->index->summaries, node->stretch.stream, stored) &&
           stored->to == node->stretch.to && stored->names <= analysis->index->names &&
           index_print(analysis, node, &print) && print == stored->print;
}

bool index_find(Analysis *analysis, const Node *node, StoredNode *stored)
{
    return analysis->index && (find_with(summaries_find, analysis, node, stored) ||
                               find_with(summaries_find_archived, analysis, node, stored));
}

static bool read_sketch(Analysis *analysis, const StoredNode *stored, Sketch *sketch)
{
    g_autoptr(GBytes) bytes = summaries_read(analysis->index->summaries, stored, FIELD_SKETCH);
    return bytes && sketch_unpack(sketch, bytes, analysis->index->names);
}

bool index_read_sketch(Analysis *analysis, const Node *node, Sketch *sketch)
{
    StoredNode stored;
    return index_find(analysis, node, &stored) && read_sketch(analysis, &stored, sketch);
}

bool index_read(Analysis *analysis, const Node *node, Summary *summary)
{
    StoredNode stored;
    if (!index_find(analysis, node, &stored))
        return false;
    Summaries *summaries = analysis->index->summaries;
    g_autoptr(GBytes) bytes = summaries_read(summaries, &stored, FIELD_SUMMARY);
    g_autoptr(GBytes) covered =
        summary->coverage ? summaries_read(summaries, &stored, FIELD_COVERAGE) : NULL;
    if (!bytes || (summary->coverage && !covered) ||
        (summary->sketch && !read_sketch(analysis, &stored, summary->sketch)))
        return false;

    /* Each has passed its checksum, so neither fails half-way. */
    Unpacker from = covered ? unpacker(covered) : (Unpacker){0};
    return summary_unpack(summary, bytes, node->stretch.stream, analysis->index->names) &&
           (!covered || coverage_unpack(summary->coverage, &from));
}

static void save_names(Analysis *analysis)
{
    Index *index = analysis->index;
    if (index->names == functions_count(analysis->functions))
        return;
    GString *packed = g_string_new(NULL);
    for (; index->names < functions_count(analysis->functions); index->names++)
        function_pack(functions_get(analysis->functions, index->names), packed);
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(packed);
    summaries_add_names(index->summaries, bytes);
}

static GBytes *coverage_bytes(const Coverage *coverage)
{
    GString *bytes = g_string_new(NULL);
    coverage_pack(coverage, bytes);
    return g_string_free_to_bytes(bytes);
}

void checkpoints_add(GString *checkpoints, uint64_t distance, GBytes *state)
{
    pack(checkpoints, distance);
    pack_bytes(checkpoints, g_bytes_get_data(state, NULL), g_bytes_get_size(state));
}

/* The part's last at or before the offset, which becomes its own. */
static GBytes *read_checkpoint(Analysis *analysis, const StoredNode *part, uint64_t *offset)
{
    g_autoptr(GBytes) all = summaries_read(analysis->index->summaries, part, FIELD_CHECKPOINTS);
    Unpacker from = all ? unpacker(all) : (Unpacker){0};
    GBytes *found = NULL;
    for (uint64_t limit = *offset; from.at < from.end;) {
        uint64_t at = part->from + unpack(&from);
        size_t size;
        const void *state = unpack_bytes(&from, &size);
        if (from.failed || at > limit)
            break;
        g_bytes_unref(found);
        found = g_bytes_new(state, size);
        *offset = at;
    }
    return found;
}

static char *index_words(GHashTable *words)
{
    if (!g_hash_table_size(words))
        return NULL;
    if (g_hash_table_size(words) > WORD_LIMIT)
        return g_strdup(ANY_WORD);
    GString *text = g_string_new(NULL);
    GHashTableIter iterator;
    void *word;
    g_hash_table_iter_init(&iterator, words);
    while (g_hash_table_iter_next(&iterator, &word, NULL))
        g_string_append_printf(text, "%x ", GPOINTER_TO_UINT(word));
    return g_string_free(text, false);
}

bool index_write(Analysis *analysis, const Node *node, const Summary *summary,
                 const GString *checkpoints, uint64_t origin)
{
    save_names(analysis);
    StoredNode stored = {.level = node->level,
                         .from = node->stretch.from,
                         .to = node->stretch.to,
                         .origin = origin,
                         .names = analysis->index->names};
    if (!index_print(analysis, node, &stored.print))
        return false;
    g_autoptr(GBytes) coverage = summary->coverage ? coverage_bytes(summary->coverage) : NULL;
    g_autoptr(GBytes) bytes = summary_pack(summary);
    g_autoptr(GBytes) sketch =
        summary->sketch ? sketch_pack(summary->sketch, node->stretch.to - node->stretch.from)
                        : NULL;
    g_autoptr(GBytes) states = checkpoints ? g_bytes_new(checkpoints->str, checkpoints->len) : NULL;
    g_autofree char *words = summary->words ? index_words(summary->words) : NULL;
    summaries_put(analysis->index->summaries, node->stretch.stream, &stored,
                  (GBytes *[]){bytes, coverage, states, sketch}, words);
    return true;
}

GBytes *index_checkpoint(Analysis *analysis, const StreamInfo *stream, uint64_t *offset,
                         uint64_t floor, uint64_t *origin)
{
    g_autoptr(GArray) roots = analysis->index ? index_roots(analysis, stream, NULL) : NULL;
    const Node *root = NULL;
    for (unsigned i = 0; roots && i < roots->len; i++)
        if (g_array_index(roots, Node, i).stretch.from <= *offset)
            root = &g_array_index(roots, Node, i);
    floor = MAX(floor, root ? root->stretch.from : stream->begin);
    for (uint64_t at = root ? MIN(*offset, root->stretch.to) : 0;
         root && at > root->stretch.from;) {
        Node part = node_part_at(root, at - 1);
        StoredNode stored;
        if (part.stretch.to < floor)
            break;
        g_autoptr(GBytes) state =
            index_find(analysis, &part, &stored) ? read_checkpoint(analysis, &stored, &at) : NULL;
        if (state && at >= floor) {
            *offset = at;
            *origin = stored.origin;
            return g_steal_pointer(&state);
        }
        at = part.stretch.from;
    }
    *origin = *offset = MIN(*offset, floor);
    return NULL;
}

/* Words are written in hex, so no text can be taken for a query's syntax. */
char *index_query(const char *text)
{
    g_autoptr(GHashTable) words = g_hash_table_new(NULL, NULL);
    g_autofree char *start = g_strndup(text, QUERY_WORD_LIMIT);
    words_add(words, start);
    g_autofree char *all = index_words(words);
    return all ? g_strdup_printf("(%s) OR " ANY_WORD, all) : NULL;
}
