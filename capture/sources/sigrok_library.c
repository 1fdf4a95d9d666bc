#include "capture/sources/sigrok_library.h"

SigrokLibrary sigrok;

bool sigrok_library_load(GError **error)
{
    static const char *const names[] = {SIGROK_FUNCTIONS(LIBRARY_NAME) NULL};

    /* The name that libtool gives to the interface of the headers we are built with. */
    g_autofree char *soname =
        g_strdup_printf("libsigrok.so.%d", SR_LIB_VERSION_CURRENT - SR_LIB_VERSION_AGE);
    return library_load(soname, names, &sigrok,
                        "install libsigrok, which reads logic analyzers and .sr files", error);
}
