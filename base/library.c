#include "base/library.h"

#include <dlfcn.h>

bool library_load(const char *soname, const char *const *names, void *pointers, const char *remedy,
                  GError **error)
{
    void *library = dlopen(soname, RTLD_NOW);
    bool found = library != NULL;
    for (void **pointer = pointers; found && *names; names++, pointer++)
        found = (*pointer = dlsym(library, *names)) != NULL;
    return found || error_fail(error, "%s; %s", dlerror(), remedy);
}
