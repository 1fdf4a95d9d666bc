/* ETMv3 instruction trace, from byte vectors. */
#include "analysis/report/tally.h"
#include "decode/exception.h"
#include "tests/decode/rig.h"

/*
 * 1000 nop; 1002 nop.w; 1006 beq 100c; 1008 nop; 100a bx lr; 100c nop; 100e b 1000;
 * and a handler: 1010 nop; 1012 bx lr
 */
#define THUMB "00bf aff30080 01d0 00bf 7047 00bf f7e7 00bf 7047"

/* 1000 nop; 1004 nop; 1008 svc 0; 100c movs pc, lr; 1010 nop */
#define ARM "00f020e3 00f020e3 000000ef 0ef0b0e1 00f020e3"

#define AT_THUMB A_SYNC "08 01 01100000 "
#define AT_ARM A_SYNC "08 01 00100000 "

static const Rig m3 = {.core = "cortex-m3", .code = THUMB};
static const Rig a7 = {.core = "cortex-a7", .code = ARM};
static const Rig timed = {.core = "cortex-r5", .code = THUMB, .etmcr = 0x1000};

static void a_range_is_a_whole_block(void **state G_GNUC_UNUSED)
{
    assert_decodes(m3, AT_THUMB "84 84 84 88 c8 88", "1000-1008; 100c-1010; 1000-1008; 1008-100c");
    assert_decodes(m3, AT_THUMB "82 8a", "1000-1008; 1008-100a");
    assert_decodes(m3, AT_THUMB "84 66 0c 88", "1000-1002; trigger; 1002-1008");
}

static void p_headers_have_five_formats(void **state G_GNUC_UNUSED)
{
    assert_packets(m3, A_SYNC "fc 86 92", "A-sync; atoms EEEEEEEEEEEEEEEN; atoms EN; bad packet");
    assert_packets(timed, A_SYNC "c8 8a a4 e8 96 80",
                   "A-sync; atoms WEWEWN; atoms WNE; wait 2; atoms WWWE; atoms N; bad packet");
    Rig oldest = {.core = "cortex-r5", .etmcr = 0x1000, .etmidr = 0x41001200};
    assert_packets(oldest, A_SYNC "80", "A-sync; wait 1");
}

static void branches_have_two_encodings(void **state G_GNUC_UNUSED)
{
    const char *trace = A_SYNC "08 01 01e0ffff 83 41 02";
    assert_packets(m3, trace,
                   "A-sync; I-sync (periodic) 0xffffe000 t32; "
                   "branch 0xffffe082 t32, exception 1");
    assert_packets(a7, trace,
                   "A-sync; I-sync (periodic) 0xffffe000 t32; "
                   "branch 0xffffe082 t32; bad packet");
    assert_packets(a7, A_SYNC "83 80 80 80 0c 05 83 80 80 80 11 83 80 80 80 21",
                   "A-sync; branch 0x80000004 a32; branch 0x80000008 a32; "
                   "branch 0x10000002 t32; branch 0x8000001 Jazelle");
}

static void contradictions_are_warned_of(void **state G_GNUC_UNUSED)
{
    assert_decodes(m3, AT_THUMB "8c 0d 84", "1000-1008; 100c-100e");
    assert_decodes(m3, AT_THUMB "84 11 84", "1000-1002; warning; 1010-1012");
    assert_decodes(m3, AT_THUMB "8c c4", "1000-1008; 100c-1010; warning");
    assert_decodes(m3, AT_THUMB "c8 90 01 84", "1000-1008; 1008-100c; warning; 1000-1002");
}

static void m_profile_exceptions_cancel_and_return(void **state G_GNUC_UNUSED)
{
    assert_decodes(m3, AT_THUMB "84 9160 1e 88 76 03 88",
                   "1000-1002; SysTick at 1002; 1010-1014; exception return; 1002-1008");
    assert_decodes(m3, AT_THUMB "8c 9160 3e 84", "1000-1006; SysTick at 1006; 1010-1012");
    assert_decodes(m3, AT_THUMB "88 08 01 07100000 9160 3e", "1000-1002; SysTick at 1002");

    /* Further exception bytes give high bits of the number, and where a multiple resumes. */
    assert_decodes(m3, AT_THUMB "9160 86 01 9160 90 82 43 9160 82 45 84",
                   "HardFault at 1000; IRQ24 at 1010; IRQ1 at 1010; 1010-1012");
}

static void m_profile_exceptions_chain(void **state G_GNUC_UNUSED)
{
    const char *chained = "IRQ0 at 1000; 1010-1014; exception return; PendSV chained; 1010-1012";
    assert_decodes(m3, AT_THUMB "9160 10 88 76 9160 1c 84", chained);
    assert_decodes(m3, AT_THUMB "9160 10 88 76 9160 3c 84", chained);

    /* A late arrival finds no instruction of its own to cancel. */
    assert_decodes(m3, AT_THUMB "84 8d60 10 9160 34 84",
                   "1000-1002; IRQ0 at 1002; NMI at 100c; 1010-1012");
}

static void m_profile_numbers_are_not_vectors(void **state G_GNUC_UNUSED)
{
    static const int vectors[][2] = {{1, 17}, {8, 16},         {9, 6},  {10, 2},  {13, 4},
                                     {17, 1}, {18, NO_VECTOR}, {21, 5}, {24, 24}, {511, 511}};
    for (size_t i = 0; i < G_N_ELEMENTS(vectors); i++)
        assert_int_equal(exception_vector(EXCEPTIONS_ETMV3_M, vectors[i][0]), vectors[i][1]);
    assert_int_equal(exception_vector(EXCEPTIONS_ETMV3_AR, 14), NO_VECTOR);
}

static void a_profile_exceptions_cancel_a_return_too(void **state G_GNUC_UNUSED)
{
    assert_decodes(a7, AT_ARM "8c 8790808048 14 84 76 09 84",
                   "1000-100c; SVC at 100c; 100c-1010; exception return; 1010-1014");
    assert_decodes(a7, AT_ARM "90 76 8990808048 3c", "1000-100c; IRQ at 100c");
    assert_decodes(a7, AT_ARM "88 89908080c8 84", "1000-1004; IRQ at 1004; 1010-1014");
    assert_decodes(a7, AT_ARM "84 8180808048 02 08 61 04100000 84",
                   "1000-1004; debug halt at 1004; trace on; 1004-1008");
}

static void context_changes_are_reported(void **state G_GNUC_UNUSED)
{
    Rig rig = a7;
    rig.etmcr = 0x8000;
    assert_decodes(rig,
                   A_SYNC "08 3412 09 00100000 3c 07 84 6e 7856 8990808048 87 20 "
                          "08 7856 0b 10100000 8990808048 00",
                   "context non-secure ID 0x1234; context non-secure ID 0x1234 VMID 0x7; "
                   "1000-1004; context non-secure ID 0x5678 VMID 0x7; Hyp entry at 1004; "
                   "context EL2 non-secure ID 0x5678 VMID 0x7; context secure ID 0x5678 VMID 0x7");
}

static void timestamps_are_binary_or_gray(void **state G_GNUC_UNUSED)
{
    assert_decodes(m3, AT_THUMB "42 05 42 81808080808020 46 02",
                   "timestamp 5?; timestamp 140737488355329; timestamp 140737488355330");
    assert_decodes(a7, AT_ARM "42 8180808080808080 80", "timestamp 9223372036854775809");
    Rig gray = a7;
    gray.etmccer = 0x00400000;
    assert_decodes(gray, AT_ARM "42 80818080808000 42 01", "timestamp 255; timestamp 254");
}

static void other_instruction_sets_are_gaps(void **state G_GNUC_UNUSED)
{
    assert_decodes(a7, A_SYNC "08 11 01100000 88 05 88 8190808008 84", "path_unknown; 1000-1004");
    assert_decodes(a7, A_SYNC "08 05 01100000 88 81a0808010 88", "path_unknown");
}

static void old_cores_trace_thumb_by_halves(void **state G_GNUC_UNUSED)
{
    Rig rig = {.core = "cortex-r5", .code = THUMB, .etmidr = 0x41001220};
    assert_decodes(rig, AT_THUMB "90 84", "1000-1008; 100c-100e");
}

static void stalls_go_to_the_next_instruction(void **state G_GNUC_UNUSED)
{
    assert_decodes(timed, AT_THUMB "bc 84 a4 08 01 03100000 82 92 a8",
                   "1000-1002@9; 1002-1006@3; 1006-1008@0; 100c-100e@0; @3");
    assert_decodes(timed, AT_THUMB "a4 84 bc 91a0808050 3c 84", "IRQ at 1000; 1010-1012@12");
}

static void a_wait_comes_in_three_ways(void **state G_GNUC_UNUSED)
{
    const char *paused = "1000-1002@1; @16; trace on; 1002-1006@1; 1006-1008@1";
    assert_decodes(timed, AT_THUMB "84 70 10 21 03100000 84 84", paused);
    assert_decodes(timed, AT_THUMB "84 08 21 03100000 84 84 04 10", paused);
    assert_decodes(timed, AT_THUMB "84 bc bc 84 84", "1000-1002@1; 1002-1006@17; 1006-1008@1");
}

static void a_long_sleep_can_still_be_cancelled(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) trace = g_string_new(AT_THUMB "84");
    for (unsigned i = 0; i < 1000; i++)
        g_string_append(trace, "bc");
    g_string_append(trace, "91a0808050 3c 84");
    assert_decodes(timed, trace->str, "IRQ at 1000; 1010-1012@8002");
}

static bool cycles_are_complete(const char *trace)
{
    g_autoptr(GArray) events = rig_decode(timed, trace);
    Tally tally = {0};
    tally_add(&tally, (const Event *)events->data, events->len);
    json_auto_t *json = tally_json(&tally);
    assert_true(json_is_boolean(json_object_get(json, "cycles_complete")));
    return json_is_true(json_object_get(json, "cycles_complete"));
}

static void lost_time_breaks_the_total(void **state G_GNUC_UNUSED)
{
    Rig newest = timed;
    newest.etmidr = 0x410CF250;
    const char *overflow = AT_THUMB "84 70 10 41 11100000 84";
    assert_decodes(timed, overflow, "1000-1002@1; @16; overflow; trace on; 1010-1012@1");
    assert_decodes(newest, overflow, "1000-1002@1; @?; overflow; trace on; 1010-1012@1");
    assert_decodes(timed, AT_THUMB "84 08 21 03100000 84 84",
                   "1000-1002@1; @?; trace on; 1002-1006@1; 1006-1008@1");
    assert_false(cycles_are_complete(overflow));
    assert_false(cycles_are_complete(AT_THUMB "84 70 00 21 03100000 84"));
    assert_false(cycles_are_complete(AT_THUMB "84 08 21 03100000 84"));
    assert_true(cycles_are_complete(A_SYNC "70 00 21 01100000 84 70 10 21 01200000 84"));
}

static void unknown_memory_ends_at_a_known_address(void **state G_GNUC_UNUSED)
{
    assert_decodes(timed, A_SYNC "08 01 01200000 88 05 e4 a4 9120 84",
                   "unknown_memory; @2; unknown_memory; @2; 1010-1012@3");
}

static void a_bad_packet_loses_all_up_to_a_sync(void **state G_GNUC_UNUSED)
{
    assert_decodes(m3, AT_THUMB "84 10 84 08 01 11100000 84 00 00" AT_THUMB "84",
                   "1000-1002; bad_packet; 1000-1002");

    /* A branch that has lost its last byte takes a zero of the sync. */
    assert_decodes(m3, A_SYNC "08 01 01200000 81" AT_THUMB "84", "bad_packet; 1000-1002");
    assert_decodes(m3, AT_THUMB "00 00 80 08 01 01100000 84", "bad_packet");
}

static void another_protocols_register_is_refused(void **state G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) registers = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(registers, (char *)"ETMIDR", GUINT_TO_POINTER(0x411CF312));
    UnitSettings unit = {protocol_find("etmv3", NULL), NULL, registers};
    g_autoptr(CodeMap) code = code_map_new();
    assert_fails_with(decoder_new(&unit, code, 0, NULL, NULL, &error), "ETMIDR=0x411CF312");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_is_a_whole_block),
        cmocka_unit_test(p_headers_have_five_formats),
        cmocka_unit_test(branches_have_two_encodings),
        cmocka_unit_test(contradictions_are_warned_of),
        cmocka_unit_test(m_profile_exceptions_cancel_and_return),
        cmocka_unit_test(m_profile_exceptions_chain),
        cmocka_unit_test(m_profile_numbers_are_not_vectors),
        cmocka_unit_test(a_profile_exceptions_cancel_a_return_too),
        cmocka_unit_test(context_changes_are_reported),
        cmocka_unit_test(timestamps_are_binary_or_gray),
        cmocka_unit_test(other_instruction_sets_are_gaps),
        cmocka_unit_test(old_cores_trace_thumb_by_halves),
        cmocka_unit_test(stalls_go_to_the_next_instruction),
        cmocka_unit_test(a_wait_comes_in_three_ways),
        cmocka_unit_test(a_long_sleep_can_still_be_cancelled),
        cmocka_unit_test(lost_time_breaks_the_total),
        cmocka_unit_test(unknown_memory_ends_at_a_known_address),
        cmocka_unit_test(a_bad_packet_loses_all_up_to_a_sync),
        cmocka_unit_test(another_protocols_register_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
