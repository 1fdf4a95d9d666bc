/* Receives a request's body, within the limits that docs/reference/access.md states.
 * Threads: that of the request's connection. */
#pragma once

#include <stdatomic.h>

#include "storage/disk.h"
#include "web/request.h"

/* Starts as zeros. */
typedef struct Body {
    char *bytes; /* a small body is in memory, an upload in a file, and a form in a folder */
    DiskFile *file;
    Form *form;
    uint64_t size;
    uint64_t expected;
    GError *failure;
    atomic_bool *upload_turn; /* while this body holds it */
} Body;

/* Judges by the headers alone. upload_turn is shared by all requests. */
bool body_begin(Body *body, const Request *request, atomic_bool *upload_turn, Reply *refusal);
bool body_append(Body *body, const char *bytes, size_t size);

/* That of a form is empty. */
GBytes *body_take(Body *body, GError **error);

/* Also gives up the turn. May be called again. */
void body_clear(Body *body);

/* After a refusal. Closing a socket with unread bytes resets it, and the client that is still
 * sending would lose the answer. So this drops what arrives, for a short time. */
void body_discard(const Request *request);
