/* What the handlers of the API's routes share.
 * Threads: that of the request's connection. */
#pragma once

#include "analysis/period.h"
#include "web/request.h"

typedef struct Call {
    const Request *request;
    const char *name;   /* of the capture or source in the path */
    const char *number; /* of the note in the path, or the name of the watch; as typed */
    Timeline timeline;  /* of that capture */
} Call;

typedef struct Endpoint {
    const char *method;
    const char *pattern; /* the first star stands for a name, and the second for a number */
    json_t *(*answer)(const Call *call, GError **error);
    Reply (*reply)(const Call *call); /* in its place, for what is not JSON */
} Endpoint;

/* Each ends in zeros. */
extern const Endpoint capture_endpoints[];
extern const Endpoint chart_endpoints[];
extern const Endpoint coverage_endpoints[];
extern const Endpoint description_endpoints[];
extern const Endpoint export_endpoints[];
extern const Endpoint import_endpoints[];
extern const Endpoint live_endpoints[];
extern const Endpoint note_endpoints[];
extern const Endpoint page_endpoints[];
extern const Endpoint question_endpoints[];
extern const Endpoint probe_endpoints[];
extern const Endpoint target_endpoints[];
extern const Endpoint source_endpoints[];
extern const Endpoint watch_endpoints[];

/* The one that the parameters "id" and "buffer" name. */
const StreamInfo *api_stream(const Request *request, const Trace *trace, GError **error);

/* The captures and the sources. */
json_t *api_overview(const Site *site, GError **error);
