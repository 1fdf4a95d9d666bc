/* Libraries that are loaded at their first use. Linked in, they and those that they need would add
 * milliseconds to the start of every command.
 * Threads: any. */
#pragma once

#include "base/error.h"

/* For a list of functions FUNCTIONS(X): a struct of pointers to them, and their names in its order.
 */
#define LIBRARY_POINTER(function) __typeof__(function) *(function);
#define LIBRARY_NAME(function) #function,

/* Fills such a struct, for the life of the process. The names end with NULL. */
bool library_load(const char *soname, const char *const *names, void *pointers, const char *remedy,
                  GError **error);
