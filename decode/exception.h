/* What the exception numbers of the protocols mean.
 * Threads: any; it keeps no state. */
#pragma once

#include "decode/event.h"

enum {
    NO_VECTOR = -1,
};

typedef struct ExceptionName {
    char text[24];
} ExceptionName;

/* The M-profile vector number, or NO_VECTOR for other profiles and for what has no handler. */
int exception_vector(ExceptionScheme scheme, unsigned number);

ExceptionName exception_name(ExceptionScheme scheme, unsigned number);
ExceptionName exception_vector_name(unsigned vector);

/* Whether it tells of an error, rather than of an interrupt, a call or debugging. */
bool exception_is_fault(ExceptionName name);
