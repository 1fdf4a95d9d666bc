/* Events in words.
 * Threads: any. */
#pragma once

#include "decode/event.h"

/* One line for people to read, with no line end. */
char *event_text(const Event *event);
