/* Orders to start or stop a source. The main loop carries them out: it owns the sources, and a
 * recording's threads take the priority of the one that starts them.
 * Threads: orders_give from any but the main loop's, the rest from that one. */
#pragma once

#include <stdint.h>

#include "base/error.h"

typedef struct Order {
    const char *name; /* of the source's capture */
    bool starts;
    uint64_t baud; /* for a probe that the daemon was not given; 0 for its default */
} Order;

typedef bool (*OrderHandler)(void *context, const Order *order, GError **error);

typedef struct Orders Orders;

Orders *orders_new(OrderHandler handler, void *context);

/* Waits for the outcome. */
bool orders_give(Orders *orders, const Order *order, GError **error);

/* For when the main loop has ended: refuses those that wait, and all later ones. */
void orders_close(Orders *orders);

void orders_free(Orders *orders);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Orders, orders_free)
