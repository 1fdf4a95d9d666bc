/* The commands that ask about an INPUT: profile, search, stack and before. */
#include "analysis/answers/profile.h"
#include "base/number.h"
#include "daemon/inquiry.h"

enum {
    DEFAULT_TOP = 25,
    QUESTION_OPTIONS = OPTIONS_INPUT | OPTIONS_RANGE | OPTIONS_TARGET,
};

typedef enum ProfileFormat {
    PROFILE_AS_TEXT,
    PROFILE_AS_JSON,
    PROFILE_AS_CSV,
} ProfileFormat;

static json_t *take_profile(const Arguments *arguments, const char *top, GError **error)
{
    g_auto(Inquiry) inquiry = {0};
    ProfileText text = {arguments->search.function, arguments->task, top, arguments->callers};
    return inquiry_open(&inquiry, arguments, "Profiling", error)
               ? profile_json(inquiry.analysis, inquiry.scope, &text, error)
               : NULL;
}

static json_t *take_comparison(const Arguments *arguments, GError **error)
{
    const OtherInput *given = &arguments->other;
    Arguments other = *arguments;
    other.operand = given->operand ? given->operand : arguments->operand;
    other.elf = given->elf ? given->elf : arguments->elf;
    other.from = given->from;
    other.to = given->to;
    other.since = given->since;
    other.until = given->until;
    other.note = given->note;
    json_auto_t *base = take_profile(arguments, NULL, error);
    json_auto_t *second = base ? take_profile(&other, NULL, error) : NULL;
    return second ? profile_comparison(base, second) : NULL;
}

static bool run_profile(const Arguments *arguments, GError **error)
{
    const OtherInput *other = &arguments->other;
    bool compares = other->operand || other->elf || other->from || other->to || other->since ||
                    other->until || other->note;
    unsigned format;
    uint64_t top = DEFAULT_TOP;
    if (!arguments_format(arguments, (const char *[]){"text", "json", "csv", NULL}, &format,
                          error) ||
        (arguments->top && !number_parse("--top", arguments->top, UINT32_MAX, &top, error)))
        return false;
    if (compares && format == PROFILE_AS_CSV)
        return error_usage(error, "--format csv: it holds one profile; compare as text or json");
    g_autofree char *shown = g_strdup_printf("%" PRIu64, top);
    json_auto_t *answer =
        compares
            ? take_comparison(arguments, error)
            : take_profile(arguments, format == PROFILE_AS_TEXT ? shown : arguments->top, error);
    if (!answer)
        return false;
    g_autoptr(GString) text = g_string_new(NULL);
    if (format == PROFILE_AS_JSON)
        print_json(answer);
    else if (format == PROFILE_AS_CSV)
        profile_to_csv(answer, text);
    else
        (compares ? profile_describe_comparison : profile_describe)(answer, top, text);
    fputs(text->str, stdout);
    return true;
}

const Command profile_command = {
    .name = "profile",
    .operand = "FILE|NAME",
    .summary = "Show where the time went: by function, interrupt and task",
    .example = "board --since 10s --until 20s --compare-since 50s --compare-until 60s",
    .option_sets = QUESTION_OPTIONS,
    .options =
        (const Option[]){
            OPTION_TEXT("format", format, "FORMAT", "text (the default), json or csv"),
            OPTION_TEXT("top", top, "N", "Only so many functions (as text, 25)"),
            OPTION_TEXT("function", search.function, "NAME",
                        "Only this one, with its callers and callees"),
            OPTION_FLAG("callers", callers, "List the callers and callees of each function"),
            OPTION_TEXT("task", task, "NAME", "Only while this task was the running one"),
            OPTION_TEXT("compare", other.operand, "FILE|NAME", "Compare with this input"),
            OPTION_LIST("compare-elf", other.elf, "FILE", "Its code, if that differs"),
            OPTION_TEXT("compare-since", other.since, "TIME",
                        "Compare with the range from this time on"),
            OPTION_TEXT("compare-until", other.until, "TIME", "Up to this time"),
            OPTION_TEXT("compare-from", other.from, "OFFSET", "From this byte on"),
            OPTION_TEXT("compare-to", other.to, "OFFSET", "Up to this byte"),
            OPTION_TEXT("compare-note", other.note, "N", "The window that this note pins"),
            {0},
        },
    .run = run_profile,
    .reads_archives = true,
};

typedef json_t *(*Question)(const Inquiry *inquiry, const Arguments *arguments, GError **error);

static bool ask(const Arguments *arguments, Question question,
                void (*describe)(const json_t *answer, GString *text), GError **error)
{
    bool wants_json;
    g_auto(Inquiry) inquiry = {0};
    if (!arguments_want_json(arguments, &wants_json, error) ||
        !inquiry_open(&inquiry, arguments, "Searching", error))
        return false;
    json_auto_t *answer = question(&inquiry, arguments, error);
    meter_clear(&inquiry.meter);
    g_autoptr(GString) text = g_string_new(NULL);
    if (answer && wants_json)
        print_json(answer);
    else if (answer)
        describe(answer, text);
    fputs(text->str, stdout);
    return answer != NULL;
}

static json_t *ask_search(const Inquiry *inquiry, const Arguments *arguments, GError **error)
{
    return search_json(inquiry->analysis, inquiry->scope, &arguments->search, error);
}

static bool run_search(const Arguments *arguments, GError **error)
{
    return ask(arguments, ask_search, search_describe, error);
}

const Command search_command = {
    .name = "search",
    .operand = "FILE|NAME",
    .summary = "Find calls, interrupts, faults, gaps, text or data; or the longest and latest",
    .example = "demo --longest 3",
    .option_sets = QUESTION_OPTIONS,
    .options =
        (const Option[]){
            OPTION_TEXT_OR_JSON,
            OPTION_TEXT("function", search.function, "NAME",
                        "Calls of NAME, FILE:NAME or an address"),
            OPTION_TEXT("exception", search.exception, "NAME",
                        "Such as SysTick, IRQ5, a vector's number, or any"),
            OPTION_FLAG("fault", search.fault, "Faults"),
            OPTION_FLAG("gap", search.gap, "Gaps"),
            OPTION_TEXT("address", search.address, "FIRST[..END]", "Instructions there"),
            OPTION_TEXT("text", search.text, "TEXT",
                        "Console lines that hold it, in any letter case"),
            OPTION_TEXT("data-address", search.data_address, "FIRST[..END]",
                        "Data transfers there"),
            OPTION_TEXT("data-value", search.data_value, "N", "Data transfers of this value"),
            OPTION_TEXT("longest", search.longest, "N",
                        "The N longest calls of --function, or else interrupts"),
            OPTION_TEXT("latest", search.latest, "N",
                        "The N entries of a periodic --exception that came most late"),
            OPTION_TEXT("after", search.after, "POSITION", "The next ones after this"),
            OPTION_TEXT("before", search.before, "POSITION", "The previous ones before this"),
            OPTION_FLAG("backwards", search.backwards, "From the end of the range"),
            OPTION_TEXT("count", search.count, "N", "How many (default: 10)"),
            OPTION_FLAG("stack", search.stack, "Show the call stack of each"),
            {0},
        },
    .run = run_search,
    .reads_archives = true,
};

static json_t *ask_stack(const Inquiry *inquiry, const Arguments *arguments, GError **error)
{
    return stack_json(inquiry->analysis, inquiry->scope, arguments->spot.at, error);
}

static bool run_stack(const Arguments *arguments, GError **error)
{
    return ask(arguments, ask_stack, stack_describe, error);
}

const Command stack_command = {
    .name = "stack",
    .operand = "FILE|NAME",
    .summary = "Show the call stack at a position",
    .example = "board --at 150002.3",
    .option_sets = QUESTION_OPTIONS,
    .options =
        (const Option[]){
            OPTION_TEXT_OR_JSON,
            OPTION_TEXT("at", spot.at, "POSITION", "Where (default: the end of the range)"),
            {0},
        },
    .run = run_stack,
    .reads_archives = true,
};

static json_t *ask_before(const Inquiry *inquiry, const Arguments *arguments, GError **error)
{
    return before_json(inquiry->analysis, inquiry->scope, &arguments->spot, error);
}

static bool run_before(const Arguments *arguments, GError **error)
{
    return ask(arguments, ask_before, before_describe, error);
}

const Command before_command = {
    .name = "before",
    .operand = "FILE|NAME",
    .summary = "Show what led to the last fault, or to a position",
    .example = "demo",
    .option_sets = QUESTION_OPTIONS,
    .options =
        (const Option[]){
            OPTION_TEXT_OR_JSON,
            OPTION_TEXT("at", spot.at, "POSITION", "Where (default: the last fault of the range)"),
            OPTION_TEXT("calls", spot.calls, "N", "How many calls (default: 20)"),
            OPTION_TEXT("lines", spot.lines, "N", "How many console lines (default: 10)"),
            {0},
        },
    .run = run_before,
    .reads_archives = true,
};
