/* Questions, debuggers and stored summaries, each tried on a capture of the demo's first moments.
 */
#include <stdlib.h>

#include "analysis/answers/profile.h"
#include "analysis/answers/search.h"
#include "analysis/chart/outline.h"
#include "analysis/coverage/answer.h"
#include "analysis/gdb/stub.h"
#include "analysis/index/index.h"
#include "analysis/index/indexer.h"
#include "analysis/rules/check.h"
#include "analysis/rules/rule.h"
#include "decode/target/target_options.h"
#include "recorder/import.h"
#include "tests/fuzz/targets.h"
#include "tests/support/check.h"

enum {
    TRACE_SIZE = 12 << 10,
    DEMO_HZ = 31250000,
    ETM_ID = 2,
    LINE_COUNT_LIMIT = 40, /* so that every input is quick */
};

typedef struct Demo {
    char *folder;
    Target *target;
    ImageCache *images;
    Timeline timeline;
} Demo;

static Demo demo;

static void remove_demo(void)
{
    remove_tree(demo.folder);
}

static const Timeline *demo_timeline(void)
{
    if (demo.folder)
        return &demo.timeline;
    demo = (Demo){g_dir_make_tmp("tracekeep-fuzz-XXXXXX", NULL), target_new(),
                  .images = image_cache_new()};
    g_assert(demo.folder && atexit(remove_demo) == 0);
    g_autofree char *whole = source_path("recorder/demo/demo.tpiu");
    g_autofree char *elf = source_path("recorder/demo/demo.elf");
    g_autofree char *start = g_build_filename(demo.folder, "start.tpiu", NULL);
    g_autofree char *directory = g_build_filename(demo.folder, "store", NULL);
    g_autoptr(GBytes) frames = file_read(whole);
    demo.target->cpu_hz = demo.target->timestamp_hz = DEMO_HZ;
    assert_succeeds(g_file_set_contents(start, g_bytes_get_data(frames, NULL), TRACE_SIZE, &error));
    assert_succeeds(target_parse_elf(demo.target, elf, &error));
    assert_succeeds(import_to_store(&(ImportOptions){.path = start, .target = demo.target},
                                    directory, "a", &error));
    Timeline *timeline = &demo.timeline;
    assert_succeeds(timeline->store = store_open(directory, &error));
    assert_succeeds(timeline->capture = store_find_capture(timeline->store, "a", &error));
    assert_succeeds(timeline->trace = trace_from_store(timeline->store, timeline->capture, NULL,
                                                       demo.images, &error));
    assert_succeeds(index_advance(timeline, &(IndexOrder){.limit = UINT64_MAX}, &error));
    return timeline;
}

static char **lines_of(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)bytes : "", size);
    char **lines = g_strsplit(text, "\n", LINE_COUNT_LIMIT + 1);
    if (g_strv_length(lines) > LINE_COUNT_LIMIT)
        g_clear_pointer(&lines[LINE_COUNT_LIMIT], g_free);
    return lines;
}

static void check_refusal(const GError *error)
{
    g_assert(error && !strchr(error->message, '\n') && strstr(error->message, "; "));
}

/* Of the first line that reads KEY=VALUE, or NULL. */
static char *value_of(char **lines, const char *key)
{
    for (; *lines; lines++)
        if (g_str_has_prefix(*lines, key) && (*lines)[strlen(key)] == '=')
            return *lines + strlen(key) + 1;
    return NULL;
}

static void check_report(const json_t *report)
{
    const json_t *rule = json_array_get(json_object_get(report, "rules"), 0);
    const char *verdict = json_text_at(rule, "verdict");
    bool has_doubts = json_array_size(json_object_get(rule, "doubts"));
    g_assert(g_str_equal(verdict, "fail") == (json_number_at(rule, "violation_count") > 0));
    g_assert(g_str_equal(verdict, "fail") || g_str_equal(verdict, "unknown") == has_doubts);
    g_autoptr(GString) text = g_string_new(NULL);
    check_describe(report, text);
    check_to_junit(report, text);
    g_assert(g_utf8_validate(text->str, -1, NULL) && !strchr(text->str, '\033'));
}

/* The input is lines of KEY=VALUE: those of a rule, and of a range. */
static void fuzz_rules(const uint8_t *bytes, size_t size)
{
    const Timeline *timeline = demo_timeline();
    g_auto(GStrv) lines = lines_of(bytes, size);
#define FIELD(key, field) .field = value_of(lines, key)
    const RuleText text = {RULE_KEYS(FIELD)};
    const PeriodText range = {{NULL, value_of(lines, "itm") ? 1 : -1},
                              {value_of(lines, "from"), value_of(lines, "since")},
                              {value_of(lines, "to"), value_of(lines, "until")},
                              value_of(lines, "note")};
    g_autoptr(GError) error = NULL;
    g_autoptr(Rule) rule =
        rule_new("a", &text, value_of(lines, "bare") ? NULL : demo.target, &error);
    g_autoptr(Analysis) analysis = rule ? analysis_open(timeline, NULL) : NULL;
    g_autoptr(GArray) scope = rule ? analysis_scope(analysis, &range, &error) : NULL;
    if (!scope) {
        check_refusal(error);
        return;
    }
    g_autoptr(GPtrArray) rules = g_ptr_array_new();
    g_ptr_array_add(rules, rule);
    json_auto_t *report = check_rules(analysis, scope, rules, NULL);
    g_assert(report);
    check_report(report);
}

typedef struct Script {
    Transport transport;
    char **next;
    GString *unread;
    GString *heard;
} Script;

/* A line is a packet's content, a monitor command, or after a "!" bytes to send as they are. */
static void append_packet(GString *bytes, const char *line)
{
    if (*line == '!') {
        g_string_append(bytes, line + 1);
        return;
    }
    bool is_command = g_str_has_prefix(line, "monitor ");
    g_autoptr(GString) content = g_string_new(is_command ? "qRcmd," : line);
    if (is_command)
        hex_append(content, strchr(line, ' '), strlen(strchr(line, ' ')));
    uint8_t sum = 0;
    for (size_t i = 0; i < content->len; i++)
        sum += content->str[i];
    g_string_append_printf(bytes, "$%s#%02x", content->str, sum);
}

static gssize script_receive(Transport *transport, char *bytes, size_t size, bool waits)
{
    Script *script = (Script *)transport;
    if (!script->unread->len && *script->next && (waits || **script->next == '!'))
        append_packet(script->unread, *script->next++);
    size = MIN(size, script->unread->len);
    memcpy(bytes, script->unread->str, size);
    g_string_erase(script->unread, 0, (gssize)size);
    return !size && waits && !*script->next ? -1 : (gssize)size;
}

static void script_send(Transport *transport, const char *bytes, size_t size)
{
    g_string_append_len(((Script *)transport)->heard, bytes, (gssize)size);
}

/* Nothing that was sent may come back so that it breaks a packet, or reads as a repeat count. */
static void check_packets(const char *heard)
{
    while (*(heard += strspn(heard, "+- "))) {
        g_assert(*heard++ == '$');
        uint8_t sum = 0;
        for (; *heard != '#'; sum += *heard++)
            g_assert(g_ascii_isprint(*heard) && !strchr("$*}", *heard));
        g_assert(g_ascii_xdigit_value(heard[1]) * 16 + g_ascii_xdigit_value(heard[2]) == sum);
        heard += strlen("#00");
    }
}

static void fuzz_gdb(const uint8_t *bytes, size_t size)
{
    g_auto(GStrv) lines = lines_of(bytes, size);
    g_autoptr(GString) unread = g_string_new(NULL);
    g_autoptr(GString) heard = g_string_new(NULL);
    g_autoptr(Stub) stub =
        stub_new(demo_timeline(), &(StreamChoice){NULL, -1}, (Goal){0}, NULL, NULL);
    g_assert(stub);
    Script script = {{script_receive, script_send}, lines, unread, heard};
    stub_serve(stub, &script.transport);
    check_packets(heard->str);
}

/* Each edit is four bytes and its content: how many to keep (two), to drop and to put in. */
static GBytes *edited(GBytes *original, const uint8_t *edits, size_t size)
{
    const size_t head = 4;
    Unpacker from = unpacker(original);
    GByteArray *result = g_byte_array_new();
    while (size >= head) {
        size_t kept = MIN(edits[0] | edits[1] << 8, from.end - from.at);
        size_t added = MIN(edits[3], size - head);
        g_byte_array_append(result, from.at, kept);
        g_byte_array_append(result, edits + head, added);
        from.at += kept;
        from.at += edits[2] == UINT8_MAX ? from.end - from.at : MIN(edits[2], from.end - from.at);
        edits += head + added;
        size -= head + added;
    }
    return g_byte_array_free_to_bytes(g_byte_array_append(result, from.at, from.end - from.at));
}

/* As the indexer wrote it; but a trace this short has no coverage or inner checkpoint of its own.
 */
static GBytes *sound_field(Analysis *analysis, const Node *node, const StoredNode *stored,
                           NodeField field)
{
    if (field == FIELD_SUMMARY || field == FIELD_SKETCH)
        return summaries_read(analysis->index->summaries, stored, field);
    g_autoptr(Summary) summary = summary_new(SUMMARY_COVERAGE);
    g_autoptr(GBytes) state = NULL;
    Stretch half = {node->stretch.stream, 0, node->stretch.to / 2};
    assert_succeeds(analysis_follow(
        analysis, &(Course){half, .summary = summary, .end_state = &state}, &error));
    if (field == FIELD_CHECKPOINTS)
        return g_steal_pointer(&state);
    GString *bytes = g_string_new(NULL);
    coverage_pack(summary->coverage, bytes);
    return g_string_free_to_bytes(bytes);
}

/* The state is framed once it is edited, so that its stated size is right. */
static GBytes *as_checkpoint(GBytes *state, const Node *node)
{
    GString *bytes = g_string_new(NULL);
    checkpoints_add(bytes, node->stretch.to / 2, state);
    return g_string_free_to_bytes(bytes);
}

static void check_answer(json_t *answer, void (*describe)(const json_t *, GString *))
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_assert(answer);
    if (describe)
        describe(answer, text);
    json_decref(answer);
}

static void describe_profile(const json_t *profile, GString *text)
{
    profile_describe(profile, SIZE_MAX, text);
    profile_to_csv(profile, text);
}

static void ask_summary(Analysis *analysis, GArray *scope)
{
    check_answer(profile_json(analysis, scope, &(ProfileText){.callers = true}, NULL),
                 describe_profile);
    const SearchText longest = {.exception = (char[]){"IRQ8"}, .longest = (char[]){"2"}};
    check_answer(search_json(analysis, scope, &longest, NULL), search_describe);
    check_answer(durations_json(analysis, scope, "IRQ8", SOUGHT_INTERRUPT, NULL), NULL);
}

static void ask_coverage(Analysis *analysis, GArray *scope)
{
    g_autoptr(Gathered) gathered = gathered_new();
    gathered->takes_empty = true;
    assert_succeeds(gathered_add(gathered, analysis, scope, &error));
    check_answer(coverage_json(gathered, &(CoverageQuestion){0}, NULL), NULL);
}

static void ask_from_checkpoint(Analysis *analysis, GArray *scope)
{
    Stretch *stretch = (Stretch *)scope->data;
    stretch->from = stretch->to / 2;
    check_answer(stack_json(analysis, scope, NULL, NULL), stack_describe);
    check_answer(profile_json(analysis, scope, &(ProfileText){0}, NULL), describe_profile);
}

static void ask_sketch(Analysis *analysis, GArray *scope)
{
    const StreamInfo *stream = ((Stretch *)scope->data)->stream;
    Viewport view = {0, INT32_MAX, WIDTH_LIMIT};
    g_auto(Outline) outline = {0};
    g_autoptr(Picture) picture = picture_new(view);
    assert_succeeds(outline_gather(&outline, analysis, stream, view, false, &error));
    outline_draw(&outline, TRACK_CALLS, picture);
    check_answer(picture_json(picture, analysis->functions, 0), NULL);
    check_answer(chart_json(analysis, stream, (Viewport){INT64_MIN, INT64_MAX, view.width}, NULL),
                 NULL);
}

/*
 * The first byte picks a field of the index, and the rest edits it. It is stored with a good
 * checksum, and never committed. Whatever it holds, each question still gets an answer.
 */
static void fuzz_summaries(const uint8_t *bytes, size_t size)
{
    static void (*const askers[FIELD_COUNT])(Analysis *, GArray *) = {
        [FIELD_SUMMARY] = ask_summary,
        [FIELD_COVERAGE] = ask_coverage,
        [FIELD_CHECKPOINTS] = ask_from_checkpoint,
        [FIELD_SKETCH] = ask_sketch,
    };
    static GBytes *sound[FIELD_COUNT];
    if (!size)
        return;
    const Timeline *timeline = demo_timeline();
    g_autoptr(Analysis) analysis = analysis_open_unindexed(timeline, NULL);
    index_attach(analysis, summaries_open_to_write(timeline->store, timeline->capture, NULL));
    g_autoptr(GArray) scope =
        analysis_decoded_streams(analysis, &(StreamChoice){NULL, ETM_ID}, NULL);
    Node node = {*(Stretch *)scope->data, 0};
    StoredNode stored;
    g_assert(index_find(analysis, &node, &stored));
    GBytes *fields[FIELD_COUNT];
    for (NodeField i = 0; i < FIELD_COUNT; i++)
        fields[i] = sound[i] = sound[i] ? sound[i] : sound_field(analysis, &node, &stored, i);
    NodeField field = bytes[0] % FIELD_COUNT;
    g_autoptr(GBytes) changed = fields[field] = edited(sound[field], bytes + 1, size - 1);
    g_autoptr(GBytes) framed = fields[FIELD_CHECKPOINTS] =
        as_checkpoint(fields[FIELD_CHECKPOINTS], &node);
    summaries_put(analysis->index->summaries, node.stretch.stream, &stored, fields, NULL);
    askers[field](analysis, scope);
}

const FuzzTarget analysis_targets[] = {
    {"rules", fuzz_rules},
    {"gdb", fuzz_gdb},
    {"summaries", fuzz_summaries},
    {0},
};
