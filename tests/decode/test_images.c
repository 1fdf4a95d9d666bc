#include <elf.h>

#include "decode/target/target_code.h"
#include "decode/target/target_options.h"
#include "tests/support/check.h"

enum {
    FLASH = 0x08000000,
    RAM_CODE_IN_FLASH = 0x08010000,
    RAM_CODE = 0x20000000,
    RAM_DATA = 0x20001000,
    PROCESS = 0x1000,
};

static const Context anywhere;

static char *built(const char *name)
{
    g_autofree char *folder = build_path("tests/decode/built");
    return g_build_filename(folder, name, NULL);
}

static bool give(Target *target, const char *option, GError **error)
{
    g_autofree char *text = built(option);
    return (strstr(option, ".elf") ? target_parse_elf : target_parse_image)(target, text, error);
}

/* Options for built files, with spaces between. */
static CodeMap *code_of(const char *options)
{
    g_autoptr(Target) target = target_new();
    g_auto(GStrv) each = g_strsplit(options, " ", 0);
    for (char **option = each; *option; option++)
        assert_succeeds(give(target, *option, &error));
    return target_map_code(target, NULL);
}

static const char *function_at(const CodeMap *code, Context context, uint64_t address)
{
    const char *function = code_map_place(code, &context, address).function;
    return function ? function : "none";
}

static uint32_t opcode_at(const CodeMap *code, uint64_t address, Isa isa)
{
    CodeReader reader = code_reader(code, &anywhere);
    uint32_t opcode;
    assert_true(code_read_opcode(&reader, address, isa, &opcode));
    return opcode;
}

static void several_images_at_once_and_at_offsets(void **state G_GNUC_UNUSED)
{
    g_autoptr(CodeMap) code =
        code_of("firmware.elf alpha.elf@0xffff000000000000 beta.elf@-0x800 alpha.hex@0x4000");
    assert_string_equal(function_at(code, anywhere, FLASH), "reset");
    assert_string_equal(function_at(code, anywhere, 0xffff000000001004), "alpha");
    assert_string_equal(function_at(code, anywhere, PROCESS - 0x800), "beta");
    assert_string_equal(function_at(code, anywhere, PROCESS), "none");
    assert_int_equal(opcode_at(code, 0x5004, ISA_A64), 0x17FFFFFF);
}

static void code_in_ram_has_its_demangled_name_at_both_addresses(void **state G_GNUC_UNUSED)
{
    g_autoptr(CodeMap) code = code_of("firmware.elf@0x100");
    assert_int_equal(opcode_at(code, RAM_CODE + 0x100, ISA_T32),
                     opcode_at(code, RAM_CODE_IN_FLASH + 0x100, ISA_T32));
    const uint64_t addresses[] = {RAM_CODE + 0x102, RAM_CODE_IN_FLASH + 0x102};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
        SourcePlace place = code_map_place(code, &anywhere, addresses[i]);
        assert_string_equal(place.function, "pump::Motor::step");
        assert_int_equal(place.function_offset, 2);
        assert_true(g_str_has_suffix(place.file, "firmware.cc"));
        assert_in_range(place.line, 9, 12);
    }
    assert_string_equal(function_at(code, anywhere, RAM_DATA + 0x100), "among_data");
}

static CodeFunction function_named(const CodeMap *code, const char *name)
{
    g_autoptr(GArray) functions = code_map_functions(code);
    for (unsigned i = 0; i < functions->len; i++)
        if (g_str_equal(g_array_index(functions, CodeFunction, i).name, name))
            return g_array_index(functions, CodeFunction, i);
    fail_msg("no function %s", name);
    return (CodeFunction){0};
}

static void functions_are_where_they_run(void **state G_GNUC_UNUSED)
{
    g_autoptr(CodeMap) code = code_of("firmware.elf@0x100 alpha.elf");
    assert_int_equal(function_named(code, "pump::Motor::step").address, RAM_CODE + 0x100);
    assert_int_equal(function_named(code, "alpha").size, 8);
    CodeFunction function;
    assert_true(code_map_function(code, &anywhere, RAM_CODE_IN_FLASH + 0x102, &function));
    assert_int_equal(function.address, RAM_CODE_IN_FLASH + 0x100);
    assert_string_equal(function.file, "firmware.cc");
    assert_false(code_map_function(code, &anywhere, PROCESS + 8, &function));
}

static void inlined_functions_come_innermost_first(void **state G_GNUC_UNUSED)
{
    g_autoptr(CodeMap) code = code_of("firmware.elf@0x100");
    CodeFunction blink = function_named(code, "blink");
    g_autoptr(GArray) places = code_map_inlined(code, &anywhere, blink.address + 2);
    const SourcePlace expected[] = {
        {"store", .line = 27}, {"pulse", .line = 32}, {"blink", .line = 37}};
    assert_int_equal(places->len, G_N_ELEMENTS(expected));
    for (unsigned i = 0; i < G_N_ELEMENTS(expected); i++) {
        SourcePlace place = g_array_index(places, SourcePlace, i);
        assert_string_equal(place.function, expected[i].function);
        assert_int_equal(place.line, expected[i].line);
        assert_true(g_str_has_suffix(place.file, "firmware.cc"));
    }
    g_autoptr(GArray) plain = code_map_inlined(code, &anywhere, blink.address + blink.size - 2);
    assert_int_equal(plain->len, 1);
    g_autoptr(GArray) nothing = code_map_inlined(code, &anywhere, PROCESS);
    assert_int_equal(nothing->len, 0);
}

static void data_and_load_copies_hide_no_code(void **state G_GNUC_UNUSED)
{
    g_autoptr(CodeMap) code = code_of("firmware.elf alpha.elf@0x20000000 beta.elf@0x800f000");
    assert_string_equal(function_at(code, anywhere, RAM_DATA), "alpha");
    assert_string_equal(function_at(code, anywhere, RAM_CODE_IN_FLASH), "beta");
}

static void hex_from_objcopy_holds_what_the_elf_loads(void **state G_GNUC_UNUSED)
{
    g_autoptr(CodeMap) elf = code_of("firmware.elf");
    g_autoptr(CodeMap) hex = code_of("firmware.hex");
    for (unsigned at = 0; at < 8; at += 2) {
        assert_int_equal(opcode_at(hex, FLASH + at, ISA_T32), opcode_at(elf, FLASH + at, ISA_T32));
        assert_int_equal(opcode_at(hex, RAM_CODE_IN_FLASH + at, ISA_T32),
                         opcode_at(elf, RAM_CODE + at, ISA_T32));
    }
}

static void both_big_endian_layouts_are_read(void **state G_GNUC_UNUSED)
{
    g_autoptr(CodeMap) code = code_of("be32.elf be8.elf@0x100");
    assert_int_equal(opcode_at(code, PROCESS, ISA_A32), 0xEAFFFFFE);
    assert_int_equal(opcode_at(code, PROCESS + 0x100, ISA_A32), 0xEAFFFFFE);
    assert_string_equal(function_at(code, anywhere, PROCESS), "be32");
}

static void a_bound_image_wins_only_in_its_context(void **state G_GNUC_UNUSED)
{
    const Context other = {1, 1, 1, SECURITY_SECURE,
                           CONTEXT_ID | CONTEXT_VMID | CONTEXT_EL | CONTEXT_SECURITY};
    const struct {
        const char *binding;
        Context change;
    } cases[] = {
        {"context=0x2a", {.context_id = 42, .known = CONTEXT_ID}},
        {"VMID=7", {.vmid = 7, .known = CONTEXT_VMID}},
        {"el=0", {.el = 0, .known = CONTEXT_EL}},
        {"security=non-secure", {.security = SECURITY_NON_SECURE, .known = CONTEXT_SECURITY}},
        {"security=root", {.security = SECURITY_ROOT, .known = CONTEXT_SECURITY}},
        {"el=1,security=Realm", {.security = SECURITY_REALM, .known = CONTEXT_SECURITY}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *options = g_strconcat("alpha.elf beta.elf@0,", cases[i].binding, NULL);
        g_autoptr(CodeMap) code = code_of(options);
        Context own = other;
        context_update(&own, &cases[i].change);
        assert_string_equal(function_at(code, own, PROCESS), "beta");
        assert_string_equal(function_at(code, other, PROCESS), "alpha");
    }
}

static void wrong_options_say_what_is_right(void **state G_GNUC_UNUSED)
{
    g_autoptr(Target) target = target_new();
    assert_fails_with(give(target, "alpha.elf,el=4", &error), "from 0 to 3;");
    assert_fails_with(give(target, "alpha.elf,el=1,el=2", &error), "given twice");
    assert_fails_with(give(target, "alpha.elf,pid=1", &error), "use context, vmid, el or security");
    assert_fails_with(give(target, "alpha.elf,security=on", &error), "realm or root");
    assert_fails_with(give(target, "alpha.bin,el=1", &error), "alpha.bin@0x8000000");
    g_autofree char *elf = built("alpha.elf");
    g_autofree char *hex = built("alpha.hex");
    assert_fails_with(target_parse_image(target, elf, &error), "give it with --elf");
    assert_fails_with(target_parse_elf(target, hex, &error), "give it with --image");
}

static GBytes *firmware(void)
{
    g_autofree char *path = built("firmware.elf");
    return file_read(path);
}

static void a_name_may_hold_the_marks_of_an_option(void **state)
{
    g_autoptr(GBytes) content = firmware();
    g_autofree char *path = g_build_filename(*state, "v@2,el=1", NULL);
    assert_succeeds(g_file_set_contents(path, g_bytes_get_data(content, NULL),
                                        g_bytes_get_size(content), &error));
    g_autofree char *option = g_strconcat(path, "@0x10,vmid=3", NULL);
    g_autoptr(Target) target = target_new();
    assert_succeeds(target_parse_elf(target, option, &error));
    const ImageSpec *spec = target->images->pdata[0];
    assert_int_equal(spec->address, 0x10);
    assert_int_equal(spec->binding.known, CONTEXT_VMID);
}

static void every_truncation_of_an_elf_is_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) whole = firmware();
    for (size_t size = SELFMAG; size < g_bytes_get_size(whole); size++) {
        g_autoptr(GBytes) part = g_bytes_new(g_bytes_get_data(whole, NULL), size);
        assert_fails_with(image_new_elf(part, "a.elf", 0, &error),
                          "a.elf: the ELF file is truncated or damaged; copy");
    }
}

static void a_damaged_elf_loads_or_gets_one_line(void **state G_GNUC_UNUSED)
{
    g_autoptr(GBytes) whole = firmware();
    size_t size = g_bytes_get_size(whole);
    unsigned refused = 0;
    for (size_t at = 0; at < size; at++) {
        uint8_t *bytes = g_memdup2(g_bytes_get_data(whole, NULL), size);
        bytes[at] ^= 0xFF;
        g_autoptr(GBytes) damaged = g_bytes_new_take(bytes, size);
        g_autoptr(GError) error = NULL;
        g_autoptr(Image) image = image_new_elf(damaged, "a.elf", 0, &error);
        if (image) {
            g_autoptr(GArray) places = g_array_new(false, false, sizeof(SourcePlace));
            symbols_list_inlined(image->symbols, RAM_CODE, places);
        } else {
            assert_true(g_regex_match_simple("^a.elf: .*; .*\\z", error->message, 0, 0));
            refused++;
        }
    }
    assert_in_range(refused, 1, size - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(several_images_at_once_and_at_offsets),
        cmocka_unit_test(code_in_ram_has_its_demangled_name_at_both_addresses),
        cmocka_unit_test(functions_are_where_they_run),
        cmocka_unit_test(inlined_functions_come_innermost_first),
        cmocka_unit_test(data_and_load_copies_hide_no_code),
        cmocka_unit_test(hex_from_objcopy_holds_what_the_elf_loads),
        cmocka_unit_test(both_big_endian_layouts_are_read),
        cmocka_unit_test(a_bound_image_wins_only_in_its_context),
        cmocka_unit_test(wrong_options_say_what_is_right),
        scratch_test(a_name_may_hold_the_marks_of_an_option),
        cmocka_unit_test(every_truncation_of_an_elf_is_refused),
        cmocka_unit_test(a_damaged_elf_loads_or_gets_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
