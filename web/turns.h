/* Lets only so many requests of one kind work at once, which bounds their memory and files.
 * Threads: any; it has a lock. */
#pragma once

#include "web/request.h"

/* Starts as zeros. */
typedef struct Turns {
    GMutex lock;
    GCond freed;
    unsigned taken;
} Turns;

/* Waits that long for one, but not for a client that has gone. */
bool turns_take(Turns *turns, unsigned limit, int64_t patience_us, const Request *request);
void turns_give_back(Turns *turns);
