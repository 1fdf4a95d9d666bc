#include "analysis/stacks/selection.h"

#include "base/number.h"
#include "base/spelling.h"
#include "decode/exception.h"

enum {
    NAME_LENGTH_LIMIT = 4096,
    NAMES_OFFERED = 4,
    VECTOR_LIMIT = 511,
};

static unsigned sought_of(const Function *function)
{
    if (function_is_code(function))
        return SOUGHT_CODE;
    return function->kind == FUNCTION_TASK ? SOUGHT_TASK : SOUGHT_INTERRUPT;
}

/* Whether the text is NAME, FILE:NAME or NAME@ADDRESS. */
static bool names_symbol(const char *text, const Function *function)
{
    size_t file_length = strlen(function->file);
    const char *base = strrchr(text, '/') ? strrchr(text, '/') + 1 : text;
    if (file_length && g_str_has_prefix(base, function->file) && base[file_length] == ':' &&
        g_str_equal(base + file_length + 1, function->name))
        return true;
    if (!g_str_has_prefix(text, function->name))
        return false;
    const char *rest = text + strlen(function->name);
    uint64_t address;
    return !*rest || (*rest == '@' && number_parse("", rest + 1, UINT64_MAX, &address, NULL) &&
                      address == function->address);
}

static bool is_named(Functions *functions, FunctionId id, const char *text, const uint64_t *number)
{
    const Function *function = functions_get(functions, id);
    if (number && function->kind != FUNCTION_INTERRUPT)
        return function->address == (function_is_code(function) ? *number & ~UINT64_C(1) : *number);
    if (function->kind == FUNCTION_SYMBOL)
        return names_symbol(text, function);
    return function->kind != FUNCTION_ADDRESS &&
           (!g_ascii_strcasecmp(text, function->name) ||
            !g_ascii_strcasecmp(text, functions_label(functions, id)));
}

/* An interrupt can be asked for though it never came. */
static void add_all_interrupts(Functions *functions)
{
    const unsigned most_numbers = 32;
    for (unsigned vector = 1; vector <= VECTOR_LIMIT; vector++)
        functions_add_interrupt(functions, exception_vector_name(vector).text);
    for (ExceptionScheme scheme = 0; scheme <= EXCEPTIONS_ETMV3_OLD; scheme++)
        for (unsigned number = 0; number < most_numbers; number++)
            functions_add_interrupt(functions, exception_name(scheme, number).text);
}

typedef struct Candidate {
    unsigned distance;
    FunctionId id;
} Candidate;

static int compare_candidates(const void *left, const void *right)
{
    return (int)((const Candidate *)left)->distance - (int)((const Candidate *)right)->distance;
}

static bool refuse_unknown(Functions *functions, const char *text, unsigned sought, GError **error)
{
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    for (FunctionId id = 1; id < functions_count(functions); id++) {
        const Function *function = functions_get(functions, id);
        const char *name =
            function->kind == FUNCTION_TASK ? functions_label(functions, id) : function->name;
        if (sought_of(function) & sought && function->kind != FUNCTION_ADDRESS)
            g_array_append_val(candidates, ((Candidate){spelling_distance(text, name), id}));
    }
    const char *kind = sought == SOUGHT_TASK        ? "task"
                       : sought == SOUGHT_INTERRUPT ? "interrupt"
                                                    : "function";
    if (!candidates->len)
        return error_as(error, ERROR_NOT_FOUND, "%s '%s': %s", kind, text,
                        sought == SOUGHT_TASK
                            ? "the trace names no tasks; mark them with tracekeep.h"
                            : "there are no symbols; give --elf, or the function's address");
    g_array_sort(candidates, compare_candidates);
    g_autoptr(GString) names = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(candidates->len, NAMES_OFFERED); i++)
        g_string_append_printf(
            names, "%s%s", i ? ", " : "",
            functions_label(functions, g_array_index(candidates, Candidate, i).id));
    return error_as(error, ERROR_NOT_FOUND, "%s '%s': there is none; the nearest names are %s",
                    kind, text, names->str);
}

/* Those of one name and file are one function, in several builds. */
static bool check_alike(Functions *functions, const GArray *found, const char *text, GError **error)
{
    const Function *first = functions_get(functions, g_array_index(found, FunctionId, 0));
    g_autoptr(GString) labels = g_string_new(NULL);
    bool alike = true;
    for (unsigned i = 0; i < found->len; i++) {
        FunctionId id = g_array_index(found, FunctionId, i);
        const Function *function = functions_get(functions, id);
        alike &= function->kind != FUNCTION_SYMBOL || !g_str_equal(function->name, first->name) ||
                 (*function->file ? g_str_equal(function->file, first->file) : function == first);
        g_string_append_printf(labels, "%s%s", i ? " or " : "", functions_label(functions, id));
    }
    return alike ||
           error_usage(error, "function '%s': several have that name; say %s", text, labels->str);
}

static GArray *find_named(Functions *functions, const char *text, unsigned sought,
                          const uint64_t *number)
{
    GArray *found = g_array_new(false, false, sizeof(FunctionId));
    for (FunctionId id = 1; id < functions_count(functions); id++)
        if (sought_of(functions_get(functions, id)) == sought &&
            is_named(functions, id, text, number))
            g_array_append_val(found, id);
    return found;
}

GArray *functions_select(Functions *functions, const char *text, unsigned sought, GError **error)
{
    g_autofree char *name = g_strstrip(g_strdup(text));
    if (strlen(name) > NAME_LENGTH_LIMIT) {
        error_usage(error, "a name: it has over %d bytes; shorten it", NAME_LENGTH_LIMIT);
        return NULL;
    }
    uint64_t number;
    bool is_number = number_parse("", name, UINT64_MAX, &number, NULL);
    if (is_number && sought & SOUGHT_INTERRUPT && number <= VECTOR_LIMIT &&
        !(sought & SOUGHT_CODE && strpbrk(name, "xX")))
        return functions_select(functions, exception_vector_name(number).text, SOUGHT_INTERRUPT,
                                error);
    if (is_number && sought & SOUGHT_CODE)
        functions_add_address(functions, number & ~UINT64_C(1));
    for (unsigned kind = SOUGHT_CODE; kind <= SOUGHT_TASK; kind <<= 1) {
        if (!(sought & kind))
            continue;
        if (kind == SOUGHT_INTERRUPT)
            add_all_interrupts(functions);
        g_autoptr(GArray) found = find_named(functions, name, kind, is_number ? &number : NULL);
        if (found->len)
            return check_alike(functions, found, name, error) ? g_steal_pointer(&found) : NULL;
    }
    refuse_unknown(functions, name, sought, error);
    return NULL;
}
