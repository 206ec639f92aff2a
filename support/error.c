#include "support/error.h"

#include <errno.h>

GQuark stackfan_error_quark(void)
{
    return g_quark_from_static_string("stackfan-error");
}

bool fail_errno(GError **error, const char *action, const char *subject)
{
    const char *cause = g_strerror(errno);
    return fail(error, ERR_INTERNAL, "cannot %s %s: %s", action, subject, cause);
}

ErrorKind error_kind(const GError *error)
{
    return error->domain == STACKFAN_ERROR ? (ErrorKind)error->code : ERR_INTERNAL;
}

bool fail_as(GError **error, ErrorKind kind)
{
    if (error && *error && error_kind(*error) != ERR_INTERNAL)
        (*error)->code = kind;
    return false;
}
