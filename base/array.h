/* A loop over the elements of a GArray, whose data is NULL while it is empty.
 * Threads: any. */
#pragma once

#include <glib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): a type and a name take none */
#define FOR_EACH_IN(array, Type, each)                                                            \
    for (Type *each = (Type *)(array)->data; each && each < (Type *)(array)->data + (array)->len; \
         each++)
/* NOLINTEND(bugprone-macro-parentheses) */
