/* A short range is decoded for its true stacks. A long one has only who called whom. */
#include "analysis/chart/chart.h"

enum {
    EXACT_LIMIT = 2 << 20,
    LEVEL_LIMIT = 64,
};

/* A task, an interrupt or a function, under one path of callers. */
typedef struct Branch {
    FunctionId function;
    double weight; /* with all that is under it */
    struct Branch *parent;
    GPtrArray *children;
} Branch;

static void branch_free(void *pointer)
{
    Branch *branch = pointer;
    g_ptr_array_unref(branch->children);
    g_free(branch);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Branch, branch_free)

static Branch *branch_new(Branch *parent, FunctionId function, double weight)
{
    Branch *branch = g_new(Branch, 1);
    *branch = (Branch){function, weight, parent, g_ptr_array_new_with_free_func(branch_free)};
    if (parent)
        g_ptr_array_add(parent->children, branch);
    return branch;
}

static Branch *child_of(Branch *parent, FunctionId function)
{
    for (unsigned i = 0; i < parent->children->len; i++)
        if (((Branch *)parent->children->pdata[i])->function == function)
            return parent->children->pdata[i];
    return branch_new(parent, function, 0);
}

typedef struct Climb {
    Branch *path[LEVEL_LIMIT + 1]; /* from the root to what runs */
    unsigned depth;
    uint64_t instructions;
} Climb;

static bool climb(void *context, const Happening *happening)
{
    Climb *climbing = context;
    Branch **path = climbing->path;
    for (unsigned i = 0; climbing->depth && i <= climbing->depth; i++)
        path[i]->weight += (double)(happening->instructions - climbing->instructions);
    climbing->instructions = happening->instructions;
    if (!stacks_levels(happening->stacks)) {
        climbing->depth = 0;
        return true;
    }
    StackView view = stacks_level(happening->stacks, happening->level);
    if (happening->kind == HAPPENED_LEAVE && !--view.depth && happening->level)
        view = stacks_level(happening->stacks, happening->level - 1);
    unsigned known = climbing->depth;
    climbing->depth = MIN(view.depth, LEVEL_LIMIT);
    for (unsigned i = 0; i < climbing->depth; i++) {
        if (i < known && path[i + 1]->function == view.frames[i].function)
            continue;
        known = 0;
        path[i + 1] = child_of(path[i], view.frames[i].function);
    }
    return true;
}

static bool is_on_path(const Branch *branch, FunctionId function)
{
    return branch->parent && (branch->function == function || is_on_path(branch->parent, function));
}

static int compare_callers(const void *left, const void *right)
{
    FunctionId a = ((const CallEdge *)left)->caller;
    FunctionId b = ((const CallEdge *)right)->caller;
    return (a > b) - (a < b);
}

typedef struct Spreading {
    const Summary *summary;
    GArray *edges;      /* by caller */
    GHashTable *firsts; /* by caller, its first edge */
    double least;
} Spreading;

/* Each path to a function is taken to call what all its calls do, in proportion. */
static void spread(const Spreading *spreading, Branch *branch, unsigned depth)
{
    const Row *row = summary_find(spreading->summary, branch->function);
    const CallEdge *edge =
        g_hash_table_lookup(spreading->firsts, GUINT_TO_POINTER(branch->function));
    if (!row || !edge || !row->inclusive.instructions || depth == LEVEL_LIMIT)
        return;
    const CallEdge *end = (CallEdge *)spreading->edges->data + spreading->edges->len;
    double left = branch->weight;
    for (; edge < end && edge->caller == branch->function; edge++) {
        double weight = MIN(left, branch->weight * (double)edge->inclusive.instructions /
                                      (double)row->inclusive.instructions);
        if (weight < spreading->least || is_on_path(branch, edge->callee))
            continue;
        left -= weight;
        spread(spreading, branch_new(branch, edge->callee, weight), depth + 1);
    }
}

static void grow_from_summary(Branch *root, const Summary *summary, Functions *functions,
                              unsigned width)
{
    bool is_sampled = !summary->counts[COUNTED_INSTRUCTIONS];
    root->weight = (double)summary->counts[is_sampled ? COUNTED_SAMPLES : COUNTED_INSTRUCTIONS];
    g_autoptr(GArray) edges = g_array_copy(summary->edges);
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    g_array_sort(edges, compare_callers);
    for (unsigned i = edges->len; i--;)
        g_hash_table_insert(firsts, GUINT_TO_POINTER(g_array_index(edges, CallEdge, i).caller),
                            &g_array_index(edges, CallEdge, i));
    Spreading spreading = {summary, edges, firsts, root->weight / width};
    for (unsigned i = 0; i < summary->rows->len; i++) {
        const Row *row = &g_array_index(summary->rows, Row, i);
        bool is_code = function_is_code(functions_get(functions, row->function));
        if (is_sampled && is_code)
            branch_new(root, row->function, (double)row->samples);
        else if (!is_sampled && !is_code)
            spread(&spreading, branch_new(root, row->function, (double)row->inclusive.instructions),
                   1);
    }
}

static int compare_weights(const void *left, const void *right)
{
    double a = (*(Branch *const *)left)->weight;
    double b = (*(Branch *const *)right)->weight;
    return (a < b) - (a > b);
}

static void list_children(Branch *branch, Functions *functions, double least, int depth,
                          json_t *list)
{
    g_ptr_array_sort(branch->children, compare_weights);
    for (unsigned i = 0; i < branch->children->len; i++) {
        Branch *child = branch->children->pdata[i];
        if (child->weight < least)
            break;
        json_array_append_new(
            list, json_pack("{s:o, s:s, s:i, s:I}", "name",
                            json_foreign_text(functions_label(functions, child->function)), "kind",
                            function_kind_name(functions_get(functions, child->function)), "depth",
                            depth, "weight", (json_int_t)child->weight));
        list_children(child, functions, least, depth + 1, list);
    }
}

json_t *flame_json(Analysis *analysis, GArray *scope, unsigned width, GError **error)
{
    if (!analysis_learn_names(analysis, error))
        return NULL;
    scope_prefer_instructions(analysis, scope);
    uint64_t size = 0;
    for (unsigned i = 0; i < scope->len; i++)
        size += g_array_index(scope, Stretch, i).to - g_array_index(scope, Stretch, i).from;
    g_autoptr(Branch) root = branch_new(NULL, NO_FUNCTION, 0);
    g_autoptr(Summary) summary = summary_new(SUMMARY_EDGES);
    for (unsigned i = 0; i < scope->len; i++) {
        const Stretch *stretch = &g_array_index(scope, Stretch, i);
        if (size <= EXACT_LIMIT
                ? !analysis_follow(
                      analysis,
                      &(Course){*stretch, climb, &(Climb){.path = {root}}, .summary = summary},
                      error)
                : !analysis_summarise(analysis, stretch, summary, error))
            return NULL;
    }
    bool is_sampled = !summary->counts[COUNTED_INSTRUCTIONS];
    if (size > EXACT_LIMIT || is_sampled)
        grow_from_summary(root, summary, analysis->functions, width);
    json_t *frames = json_array();
    list_children(root, analysis->functions, MAX(root->weight / width, 1), 0, frames);
    return json_pack("{s:s, s:b, s:I, s:o, s:o}", "basis", is_sampled ? "samples" : "instructions",
                     "exact", size <= EXACT_LIMIT || is_sampled, "weight", (json_int_t)root->weight,
                     "frames", frames, "covered", analysis_covered_json(analysis, scope));
}
