/* One request, from its headers to its answer: who may ask, which route answers, what is sent.
 * Threads: each connection's own, all at once; the Gate's counts are atomic or locked. */
#pragma once

#include <stdatomic.h>

#include "web/access.h"
#include "web/turns.h"

enum {
    CONNECTION_LIMIT = 128,
};

/* The kinds of request that take turns. */
typedef enum Lane {
    LANE_FEEDS,
    LANE_EXPORTS,
    LANE_QUESTIONS,
    LANE_COUNT,
} Lane;

/* What all exchanges share. */
typedef struct Gate {
    Site site;
    bool token_required;
    bool tls;
    atomic_bool upload_turn;
    atomic_uint connections;
    Turns turns[LANE_COUNT];
} Gate;

/* libmicrohttpd's callbacks. The first argument is the Gate. */
enum MHD_Result exchange_continue(void *gate, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **state);
void exchange_end(void *gate, struct MHD_Connection *connection, void **state,
                  enum MHD_RequestTerminationCode cause);
void exchange_count_connection(void *gate, struct MHD_Connection *connection, void **is_surplus,
                               enum MHD_ConnectionNotificationCode event);
