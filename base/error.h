/* Errors are GErrors whose message is one line: "thing: cause; remedy".
 * Threads: any. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TRACEKEEP_ERROR (tracekeep_error_quark())
GQuark tracekeep_error_quark(void);

typedef enum ErrorCode {
    ERROR_FAILED,
    ERROR_USAGE,       /* the request itself is wrong: exit status 2, HTTP 400 */
    ERROR_NOT_FOUND,   /* what the request names is not there: HTTP 404 */
    ERROR_NO_SPACE,    /* deleting something may help */
    ERROR_BUSY,        /* trying again may help */
    ERROR_DAMAGED,     /* the index needs rebuilding */
    ERROR_UNREACHABLE, /* the archive's link, server or credentials fail: HTTP 502 */
} ErrorCode;

/* Each sets *error and is false, so that a caller can write "return error_fail(...)". */
#define error_fail(error, ...) error_as(error, ERROR_FAILED, __VA_ARGS__)
#define error_usage(error, ...) error_as(error, ERROR_USAGE, __VA_ARGS__)
#define error_as(error, code, ...) \
    (g_set_error(error, TRACEKEEP_ERROR, code, __VA_ARGS__), error_false())

/* "<thing>: <strerror(code)>; <the usual remedy for that code>". The thing is a printf format. */
#define error_errno(error, code, ...) (error_set_errno(error, code, __VA_ARGS__), error_false())

void error_set_errno(GError **error, int code, const char *thing, ...) G_GNUC_PRINTF(3, 4);

static inline bool error_is(const GError *error, ErrorCode code)
{
    return g_error_matches(error, TRACEKEEP_ERROR, code);
}

/* A call, unlike a literal, may be discarded without a warning. */
static inline bool error_false(void)
{
    return false;
}
