/* The commands that look after a store: rename, verify and reindex. */
#include <stdio.h>

#include "analysis/answers/captures.h"
#include "base/log.h"
#include "daemon/command.h"
#include "storage/reindex.h"

static bool run_rename(const Arguments *arguments, GError **error)
{
    if (!arguments->name)
        return error_usage(error, "rename: --name is missing; give the new name");
    g_autoptr(Store) store = store_open(arguments_store(arguments), error);
    g_autoptr(CaptureInfo) capture =
        store ? store_find_capture(store, arguments->operand, error) : NULL;
    return capture && store_rename_capture(store, capture, arguments->name, error);
}

const Command rename_command = {
    .name = "rename",
    .operand = "NAME",
    .summary = "Give a capture another name",
    .example = "board --name monday",
    .options = (const Option[]){OPTION_TEXT("name", name, "NAME", "The new name"), {0}},
    .run = run_rename,
};

static bool run_verify(const Arguments *arguments, GError **error)
{
    g_autoptr(Store) store = store_open(arguments_store(arguments), error);
    g_auto(Verdict) verdict = {0};
    if (!store || !captures_verify(store, &verdict, error))
        return false;
    unsigned count = verdict.problems->len;
    printf("captures: %" PRIu64 ", packs: %" PRIu64 ", chunks: %" PRIu64 ", images: %" PRIu64
           ", problems: %u\n",
           verdict.captures, verdict.packs, verdict.chunks, verdict.images, count);
    for (unsigned i = 1; i < count; i++)
        log_notice("%s", (const char *)verdict.problems->pdata[i - 1]);
    return !count || error_fail(error, "%s", (const char *)verdict.problems->pdata[count - 1]);
}

const Command verify_command = {
    .name = "verify",
    .summary = "Check every stored byte against its checksum and the index",
    .example = "--store captures",
    .run = run_verify,
    .reads_archives = true,
};

static bool run_reindex(const Arguments *arguments, GError **error)
{
    Rebuilt rebuilt;
    if (!store_reindex(arguments_store(arguments), &rebuilt, error))
        return false;
    printf("captures: %" PRIu64 ", packs: %" PRIu64 "\n", rebuilt.captures, rebuilt.packs);
    return true;
}

const Command reindex_command = {
    .name = "reindex",
    .summary = "Rebuild a lost or damaged index from the packs",
    .example = "--store captures",
    .run = run_reindex,
};
