#include "daemon/archive.h"

#include "base/number.h"
#include "storage/archive/bucket.h"
#include "storage/archive/mirror.h"
#include "storage/archive/policy.h"
#include "storage/archive/standing.h"

enum {
    LEAST_UPLOAD_RATE = 1000,
    LEAST_CACHE_SIZE = 4 << 20,
};

static bool parse_at_least(const char *option, const char *text, uint64_t least, uint64_t *value,
                           GError **error)
{
    g_autofree char *shown = g_format_size(least);
    return !text ||
           (number_parse_scaled(option, text, value, error) &&
            ((*value >= least && *value <= INT64_MAX) ||
             error_usage(error, "%s %s: out of range; give at least %s", option, text, shown)));
}

bool archive_options_parse(const Arguments *arguments, SenderOptions *options, GError **error)
{
    const ArchiveText *given = &arguments->archive;
    *options = (SenderOptions){given->url, given->credentials,
                               given->appliance ? given->appliance : g_get_host_name(), given->send,
                               .cache_size = DEFAULT_APPLIANCE_CACHE};
    if (!given->url && (given->appliance || given->send || given->upload_rate))
        return error_usage(error,
                           "--%s: it is for sending to an archive; add --archive, or in a "
                           "configuration the key to",
                           given->appliance ? "appliance"
                           : given->send    ? "send"
                                            : "upload-rate");
    g_autofree char *rate = g_strdup(given->upload_rate);
    if (rate && g_str_has_suffix(rate, "/s"))
        rate[strlen(rate) - 2] = '\0';
    return parse_at_least("--upload-rate", rate, LEAST_UPLOAD_RATE, &options->upload_rate, error) &&
           parse_at_least("--cache-size", given->cache_size, LEAST_CACHE_SIZE, &options->cache_size,
                          error) &&
           (!given->url || sender_check(options, error));
}

bool archive_resolve_store(Arguments *arguments, GError **error)
{
    uint64_t cache_size = DEFAULT_MIRROR_CACHE;
    if (!bucket_is_url(arguments->store))
        return true;
    g_autofree char *directory =
        parse_at_least("--cache-size", arguments->archive.cache_size, LEAST_CACHE_SIZE, &cache_size,
                       error)
            ? mirror_prepare(arguments->store, arguments->archive.credentials, cache_size, error)
            : NULL;
    if (directory)
        arguments->store = (char *)g_intern_string(directory);
    return directory != NULL;
}
