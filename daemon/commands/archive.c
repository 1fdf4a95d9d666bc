/* The command that sends a store to an archive, once. */
#include <stdio.h>

#include "analysis/index/indexer.h"
#include "base/log.h"
#include "daemon/archive.h"
#include "daemon/meter.h"
#include "recorder/courier.h"
#include "recorder/incidents.h"
#include "storage/archive/bucket.h"
#include "storage/archive/policy.h"
#include "storage/archive/standing.h"

static void advise_indexing(Store *store, const CaptureInfo *capture, ImageCache *images)
{
    g_autoptr(Trace) trace = trace_from_store(store, capture, NULL, images, NULL);
    IndexState state;
    if (trace && index_state(&(Timeline){store, capture, trace}, &state, NULL) &&
        state.lag_bytes > UNINDEXED_LIMIT)
        log_notice(
            "capture '%s': it is not indexed, so the archive lacks its summaries and some of "
            "its faults; run tracekeep index, and archive again",
            capture->name);
}

static bool check_names(Store *store, char *const *send, GError **error)
{
    for (; send && *send; send++) {
        g_autofree char *name = policy_subject(*send);
        g_autoptr(CaptureInfo) capture = name ? store_find_capture(store, name, error) : NULL;
        if (name && !capture)
            return false;
    }
    return true;
}

static void report(Store *store, const GPtrArray *captures)
{
    ImageCache *images = image_cache_new();
    for (unsigned i = 0; i < captures->len; i++) {
        const CaptureInfo *capture = captures->pdata[i];
        json_auto_t *standing = standing_json(store, capture);
        g_autofree char *lost = g_format_size(json_number_at(standing, "lost_bytes"));
        if (json_number_at(standing, "lost_bytes"))
            log_notice("capture '%s': retention deleted %s of its trace before that was sent",
                       capture->name, lost);
        if (g_strcmp0(json_text_at(standing, "send"), "none") != 0)
            advise_indexing(store, capture, images);
    }
    image_cache_free(images);
}

static bool run_archive(const Arguments *arguments, GError **error)
{
    SenderOptions options;
    if (!arguments->archive.url)
        return error_usage(error, "archive: --to is missing; give s3://BUCKET/PREFIX");
    g_autoptr(Store) store = archive_options_parse(arguments, &options, error)
                                 ? store_open(arguments_store(arguments), error)
                                 : NULL;
    g_auto(Meter) meter = meter_start("Archiving");
    Shipment shipment;
    if (!store || !check_names(store, options.send, error) ||
        !courier_deliver_once(arguments_store(arguments), &options, &meter.progress, &shipment,
                              error))
        return false;
    meter_clear(&meter);
    g_autofree char *folder = shipment.folder;
    g_autofree char *url = bucket_url_parse(options.url, NULL);
    g_autofree char *size = g_format_size(shipment.sent_bytes);
    g_autoptr(GPtrArray) captures = store_captures(store, error);
    if (captures)
        report(store, captures);
    printf("%s/%s: up to date, with %s of new packs\n", url, folder, size);
    return captures != NULL;
}

const Command archive_command = {
    .name = "archive",
    .summary = "Send a store's captures to an S3 bucket, once",
    .example = "--to s3://traces/lab --appliance rig-7 --send pinned",
    .option_sets = OPTIONS_ARCHIVE,
    .options = (const Option[]){OPTION_TEXT("to", archive.url, "s3://BUCKET/PREFIX",
                                            "The archive; AWS_ENDPOINT_URL names its server"),
                                {0}},
    .run = run_archive,
};
