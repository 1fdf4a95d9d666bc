/* What the routes that ask questions of a capture share.
 * Threads: that of the request's connection. */
#pragma once

#include "analysis/analysis.h"
#include "web/api.h"

/* With an allowance, so that no request decodes without end. */
Analysis *api_analysis(const Timeline *timeline);

typedef struct ApiInquiry {
    Analysis *analysis;
    GArray *scope; /* of Stretch, by id, buffer, from, to, since, until and note */
} ApiInquiry;

/* The prefix is put before the parameters' names. */
bool api_inquiry_open(ApiInquiry *inquiry, const Request *request, const Timeline *timeline,
                      const char *prefix, GError **error);
void api_inquiry_clear(ApiInquiry *inquiry);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ApiInquiry, api_inquiry_clear)
