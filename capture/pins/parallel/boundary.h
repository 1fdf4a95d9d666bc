/* Keeps track of where raw words of several bytes begin. After a lost byte, spare bits that were
 * steady change, or data passes for triggers. So at either sign the boundary is weighed again.
 * Threads: one at a time for each Boundary. */
#pragma once

#include "capture/pins/parallel/port.h"

typedef struct Boundary Boundary;

/* The wiring has TRACECTL. The port gets whole words. It and the setting outlive the boundary. */
Boundary *boundary_new(const Setting *setting, const Wiring *wiring, Port *port);
void boundary_free(Boundary *boundary);
void boundary_feed(Boundary *boundary, const uint8_t *bytes, size_t size);

/* Passes on the words that are held back, and starts afresh. */
void boundary_restart(Boundary *boundary);
