/* Decodes a snapshot with libopencsd and prints what it says, uncorrected; see
 * docs/reference/simulator.md. */
#include <inttypes.h>
#include <stdio.h>

#include "tests/oracle/snapshot_tree.h"

static ocsd_datapath_resp_t count_element(const void *total, const ocsd_trc_index_t index,
                                          const uint8_t id, const ocsd_generic_trace_elem *element)
{
    (void)index;
    (void)id;
    if (element->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE)
        *(uint64_t *)total += element->num_instr_range;
    return OCSD_RESP_CONT;
}

static ocsd_datapath_resp_t print_element(const void *unused, const ocsd_trc_index_t index,
                                          const uint8_t id, const ocsd_generic_trace_elem *element)
{
    (void)unused;
    (void)index;
    switch (element->elem_type) {
    case OCSD_GEN_TRC_ELEM_INSTR_RANGE:
        printf("%u range %" PRIx64 " %" PRIx64 " %u %" PRIx64 "\n", id, element->st_addr,
               element->en_addr, element->num_instr_range,
               element->en_addr - element->last_instr_sz);
        break;
    case OCSD_GEN_TRC_ELEM_EXCEPTION:
        if (element->excep_ret_addr)
            printf("%u exception %u %" PRIx64 "\n", id, element->exception_number,
                   element->en_addr);
        else
            printf("%u exception %u\n", id, element->exception_number);
        break;
    case OCSD_GEN_TRC_ELEM_EXCEPTION_RET:
        printf("%u return\n", id);
        break;
    case OCSD_GEN_TRC_ELEM_ADDR_NACC:
        printf("%u unknown_memory %" PRIx64 "\n", id, element->st_addr);
        break;
    case OCSD_GEN_TRC_ELEM_NO_SYNC:
        if (element->unsync_eot_info == UNSYNC_OVERFLOW)
            printf("%u overflow\n", id);
        else if (element->unsync_eot_info != UNSYNC_INIT_DECODER)
            printf("%u sync_lost\n", id);
        break;
    case OCSD_GEN_TRC_ELEM_TIMESTAMP:
        printf("%u timestamp %" PRIu64 "\n", id, element->timestamp);
        return OCSD_RESP_CONT; /* its cycles are part of the next count */
    default:
        break;
    }
    if (element->has_cc)
        printf("%u cycles %u\n", id, element->cycle_count);
    return OCSD_RESP_CONT;
}

static bool run(int argc, char **argv, GError **error)
{
    gboolean count = false;
    g_autofree char *buffer = NULL;
    const GOptionEntry entries[] = {
        {"count", 0, 0, G_OPTION_ARG_NONE, &count, "Print only the number of instructions", NULL},
        {"buffer", 0, 0, G_OPTION_ARG_STRING, &buffer, "Not the first buffer, but this", "NAME"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new("SNAPSHOT");

    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    if (argc != 2)
        return error_usage(error, "name one snapshot directory; see --help");

    ocsd_def_errlog_init(OCSD_ERR_SEV_ERROR, true);
    ocsd_def_errlog_config_output(C_API_MSGLOGOUT_FLG_STDERR, NULL);
    g_autoptr(SnapshotTree) tree = snapshot_tree_open(argv[1], buffer, error);
    if (!tree)
        return false;

    uint64_t total = 0;
    ocsd_dt_set_gen_elem_outfn(tree->handle, count ? count_element : print_element, &total);
    if (!snapshot_tree_decode(tree, error))
        return false;
    if (count)
        printf("%" PRIu64 "\n", total);
    return true;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    if (run(argc, argv, &error))
        return 0;
    g_printerr("opencsd_oracle: %s\n", error->message);
    return 1;
}
