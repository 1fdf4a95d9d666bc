#include "base/error.h"

#include <errno.h>

/* G_DEFINE_QUARK would cache it in a variable that threads race on. */
GQuark tracekeep_error_quark(void)
{
    return g_quark_from_static_string("tracekeep_error");
}

static const char *usual_remedy(int code)
{
    switch (code) {
    case ENOENT:
    case ENOTDIR:
    case ELOOP:
    case ENAMETOOLONG:
        return "check the path";
    case EISDIR:
        return "name a file";
    case EEXIST:
        return "move it away or choose another path";
    case EACCES:
    case EPERM:
        return "check its owner and permissions";
    case EROFS:
        return "choose a writable file system";
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return "free some space or choose another disk";
    case EMFILE:
    case ENFILE:
        return "raise the limit on open files (ulimit -n)";
    case EADDRINUSE:
        return "stop the program that uses it or choose another port";
    default:
        return "check the device and the system log";
    }
}

void error_set_errno(GError **error, int code, const char *thing, ...)
{
    va_list arguments;
    va_start(arguments, thing);
    g_autofree char *name = g_strdup_vprintf(thing, arguments);
    va_end(arguments);
    error_as(error, code == ENOSPC || code == EDQUOT ? ERROR_NO_SPACE : ERROR_FAILED, "%s: %s; %s",
             name, g_strerror(code), usual_remedy(code));
}
