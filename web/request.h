/* One HTTP request and its answer, as the routes see them.
 * Threads: that of the request's connection; all of them share the Site. */
#pragma once

#include <microhttpd.h>

#include "analysis/image_cache.h"
#include "base/json.h"
#include "recorder/courier.h"
#include "recorder/orders.h"
#include "recorder/station.h"
#include "web/form.h"

#define READING_METHODS "GET, HEAD"

/* What all requests share. */
typedef struct Site {
    const char *store_directory;
    struct Access *access;
    Station *station;
    Orders *orders;
    Courier *courier; /* may be NULL */
    bool is_mirror;
    ImageCache *images;
    char *const *source_folders; /* may be NULL */
} Site;

typedef struct Request {
    const Site *site;
    struct MHD_Connection *connection;
    const char *path; /* still percent-encoded, so that a name may hold a slash */
    const char *method;
    GBytes *body;     /* whole, and never NULL in a route; take a reference to keep it */
    const Form *form; /* in its place, for multipart/form-data; else NULL */
    GPtrArray *texts; /* that request_peek() has given out */
} Request;

typedef struct Reply {
    unsigned status;
    const char *content_type;
    GBytes *body;
    const char *allowed;           /* the methods that would do, if the method is refused */
    struct MHD_Response *response; /* in place of a body that is not all at hand */
} Reply;

/* Any method but GET and HEAD. The API gets these only from the full role and our own site. */
bool request_changes(const Request *request);

/* NULL if it is absent. */
const char *request_header(const Request *request, const char *name);

/* The token in "Authorization: Bearer", or NULL. */
char *request_bearer(const Request *request);

/* The decoded value of a query parameter, or NULL. */
char *request_text(const Request *request, const char *key);

/* The same, but it belongs to the request. */
const char *request_peek(const Request *request, const char *key);

/* Leaves the value as it is when the parameter is absent. */
bool request_number(const Request *request, const char *key, uint64_t most, uint64_t *value,
                    GError **error);

/* Whether the client has closed the connection, or does so within that time. */
bool request_await_hang_up(const Request *request, int milliseconds);

/* Each takes its last argument. */
Reply reply_text(unsigned status, const char *content_type, char *text);
Reply reply_json(unsigned status, json_t *json);

Reply reply_refusal(unsigned status, const char *message);
Reply reply_wrong_method(const char *allowed);
Reply reply_error(const GError *error);
